"""The rules by which a fault is placed, and traced to a commit."""
