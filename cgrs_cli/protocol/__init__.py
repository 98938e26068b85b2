"""Splits and groups: who is scored, on what, against what."""
