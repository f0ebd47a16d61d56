"""The screen on which scores become a decision."""
