"""Configs: their schema, YAML, overrides and sweeps. Nothing here imports NumPy."""
