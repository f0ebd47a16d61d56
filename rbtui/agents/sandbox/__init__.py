"""Confining a reviewer."""
