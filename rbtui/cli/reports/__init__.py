"""What is written for readers and for other programs."""
