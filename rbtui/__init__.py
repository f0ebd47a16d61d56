"""An offline workbench for evaluating AI code reviewers."""

__version__ = "0.1.0"
