"""A fitted HMM."""
