"""Sets with a guarantee, from any scores."""
