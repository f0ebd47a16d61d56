"""Judges, their models and their answers."""
