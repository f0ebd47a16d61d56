"""The diff view: `DiffView` in `view`, and the parts it is made of."""
