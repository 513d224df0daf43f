"""Our English word lists, and how others are read from a table or made from a corpus's tags."""
