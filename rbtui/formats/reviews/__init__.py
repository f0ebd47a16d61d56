"""Files that AI reviewers write in a format of their own."""
