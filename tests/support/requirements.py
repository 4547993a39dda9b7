"""Skipping tests whose data or programs are missing."""

import os

import pytest


def skip_unless(is_available, description):
    """Skip the test unless `is_available`, or fail it if GRAPHKIT_TEST_COMPLETE is set."""
    if is_available:
        return
    if os.environ.get("GRAPHKIT_TEST_COMPLETE"):
        pytest.fail(f"requires {description}")
    pytest.skip(f"requires {description}")
