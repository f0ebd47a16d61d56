"""Edits to source files: where they go, and what a suppression comment says."""
