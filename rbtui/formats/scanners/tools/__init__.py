"""The tables of fields that `scanners/declared` reads JSON by."""
