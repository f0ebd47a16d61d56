"""Matchers, classifiers, the llama.cpp runtime and model files."""
