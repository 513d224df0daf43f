"""Model files that `--model` knows by name."""
