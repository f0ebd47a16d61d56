"""The golden set: proposals, and people's changes to it."""
