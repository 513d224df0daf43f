"""What is assumed: Pyro programs and their pieces. No training loops."""
