"""How to fit. Knows no particular prior or constraint."""
