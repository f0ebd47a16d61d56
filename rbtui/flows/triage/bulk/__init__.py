"""Deciding many findings at once."""
