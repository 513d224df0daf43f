"""Scores. No torch."""
