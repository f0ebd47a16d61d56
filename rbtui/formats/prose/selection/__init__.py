"""Which parts of a review are its findings, and which repeat them."""
