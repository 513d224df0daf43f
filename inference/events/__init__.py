"""Online learning, decoding and posteriors for the event program."""
