"""Every published figure, measured beside its peer. Run `python -m benchmarks`."""
