"""Scanners' output."""
