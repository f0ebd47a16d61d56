"""The judges that need no chat model, and the evidence that they weigh."""
