"""The Workspace page: judges, models, agents, sets and jobs."""
