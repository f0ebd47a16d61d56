"""Finding credentials, and masking them."""
