"""The triage page's list, without any of its drawing."""
