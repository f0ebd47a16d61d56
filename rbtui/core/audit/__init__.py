"""Estimates from a random sample of questions that people answer blind."""
