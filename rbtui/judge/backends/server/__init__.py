"""A chat model on OpenAI-compatible servers."""
