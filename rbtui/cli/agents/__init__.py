"""Registering, running and combining reviewers."""
