"""Running reviewers."""
