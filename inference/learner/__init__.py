"""Online learning, decoding and posteriors for the learner program."""
