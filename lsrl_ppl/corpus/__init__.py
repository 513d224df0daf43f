"""Readers, the sentence type, word lists and generated speech. No torch."""
