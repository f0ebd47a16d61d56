"""Comments on pull requests, and the layouts of review bots."""
