"""`lsrl sweep`: from a file to a grid of training runs."""
