"""The grammars of generated speech."""
