"""What every reader and writer of a format shares."""
