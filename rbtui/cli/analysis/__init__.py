"""What the scores mean for a choice: comparisons, costs and history."""
