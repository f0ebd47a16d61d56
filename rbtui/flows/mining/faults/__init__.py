"""From a known fault and its fix to a PR that shows it."""
