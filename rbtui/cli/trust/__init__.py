"""Measuring a judge."""
