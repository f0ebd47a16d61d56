"""The triage page's list: drawing, filtering, grouping and deciding in bulk."""
