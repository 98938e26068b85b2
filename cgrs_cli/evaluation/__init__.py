"""From scores to metrics, and from metrics to tables."""
