"""Trained learners and their scores."""
