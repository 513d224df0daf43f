"""Telling recordings apart, and keeping those for testing out of training."""
