"""The workspace database: migrations and all SQL."""
