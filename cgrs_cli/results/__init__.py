"""A results folder: its schema, and how it is written and read."""
