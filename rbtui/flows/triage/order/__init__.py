"""The order of the queue, where a person may stop, and why its count changes."""
