"""Findings about fitted HMMs and runs, and comparisons between them."""
