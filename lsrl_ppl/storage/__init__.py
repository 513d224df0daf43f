"""Atomic outputs, saved folders, and the store from which long jobs resume."""
