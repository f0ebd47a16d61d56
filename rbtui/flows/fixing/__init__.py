"""Changing the checkout that a scan was made of."""
