"""`blend`: simple models' signals, and a small network that learns how to weigh them."""
