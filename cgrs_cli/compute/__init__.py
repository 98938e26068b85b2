"""What every computation stands on: compiled kernels, threads, seeds and ragged arrays."""
