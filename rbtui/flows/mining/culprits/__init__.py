"""Given a fix: where the fault was, and which commit brought it."""
