"""Reviews in Markdown and prose."""
