"""Finding PRs and golden findings in a repository's history."""
