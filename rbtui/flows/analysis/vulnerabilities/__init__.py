"""Who caught which vulnerability."""
