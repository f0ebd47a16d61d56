"""What changed from one agent to another: catches, misses by cause, and noise by reason."""
