"""What is particular to the chapter's structure: one verb, and up to four nouns."""
