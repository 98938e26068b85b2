"""Benchmarks: cgrs beside its baselines, as ratios measured in one run. See `make bench`."""
