"""Well-known recommenders to compare with."""
