"""Records, resolution, metrics and statistics. Pure: no I/O."""
