"""Pull requests and their code."""
