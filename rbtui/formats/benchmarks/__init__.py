"""Benchmark folders."""
