"""What is particular to the event structure."""
