"""The event structure: every predicate of a sentence, and every argument of each."""
