"""Findings as rows: spreadsheets and plain JSON records."""
