"""One use case for each module, shared by the CLI, the workbench and the report."""
