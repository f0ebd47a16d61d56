"""Highlighting with tree-sitter, for the workbench and the report."""
