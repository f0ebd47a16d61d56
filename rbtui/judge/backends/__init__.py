"""What runs a chat model: this process, or a server."""
