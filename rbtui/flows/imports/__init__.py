"""Importing benchmarks, findings, golden findings and judgments."""
