"""Speed and accuracy, measured side by side with peers. Run `python -m benchmarks`."""
