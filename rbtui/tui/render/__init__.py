"""Text and code in the workbench's styles."""
