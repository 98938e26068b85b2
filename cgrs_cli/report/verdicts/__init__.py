"""The claims, each judged from a study."""
