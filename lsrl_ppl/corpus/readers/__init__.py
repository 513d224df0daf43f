"""A reader for each format of transcript, and the filters that they share."""
