"""Reading results folders, and merging them into studies."""
