"""A workspace in one file."""
