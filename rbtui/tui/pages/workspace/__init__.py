"""The Workspace page: judges, models, agents and jobs."""
