"""Induced roles."""
