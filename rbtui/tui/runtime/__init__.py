"""Background work, and the order in which keys take effect."""
