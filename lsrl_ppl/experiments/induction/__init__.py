"""Role induction from parsed text."""
