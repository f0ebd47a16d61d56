"""Reviewers' and review bots' output."""
