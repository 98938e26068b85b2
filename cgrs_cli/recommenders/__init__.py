"""From training data and groups to scores."""
