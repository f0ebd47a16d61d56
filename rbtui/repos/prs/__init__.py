"""What a clone must hold for a pull request to be read."""
