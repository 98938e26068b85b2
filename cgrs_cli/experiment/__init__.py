"""Planning the jobs of an experiment, running them, and resuming them."""
