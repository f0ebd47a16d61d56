"""The Guide page: from a repository to a benchmark's answer, step by step."""
