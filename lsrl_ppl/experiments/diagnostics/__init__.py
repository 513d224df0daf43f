"""Checks of fitted HMMs and runs, and comparisons between them."""
