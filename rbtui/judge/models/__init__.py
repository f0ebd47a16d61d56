"""Model files: getting, checking, converting and loading them."""
