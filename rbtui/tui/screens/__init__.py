"""The pages of the workbench, and its dialogs."""
