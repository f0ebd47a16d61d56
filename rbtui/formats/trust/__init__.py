"""Files of the audit: its questions, and their answers."""
