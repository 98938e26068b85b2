"""What the writer of a results folder and its readers must agree on."""

FORMAT = 1
MANIFEST = "manifest.json"
LISTING = ".cgrs-files"
"""In a report's folder: the files that the report wrote."""
