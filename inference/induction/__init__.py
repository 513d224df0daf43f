"""Greedy MAP search for the role induction program."""
