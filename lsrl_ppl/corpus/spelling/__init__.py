"""From characters to words: languages, punctuation, tokens and stems."""
