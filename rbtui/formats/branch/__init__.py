"""Triage of a branch in a checkout."""
