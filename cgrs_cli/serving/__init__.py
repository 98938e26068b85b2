"""`cgrs recommend`: a list for named members and guests, with a calibrated promise."""
