"""Putting findings on a PR's files and lines, and limiting a scan to the change."""
