name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Debian, because Ubuntu ships Chromium only as a snap.
    container: python:3.15-trixie
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
        env:
          GRAPHKIT_TEST_COMPLETE: ""  # the real data is not in the repository
