"""Configs, the runner and results folders."""
