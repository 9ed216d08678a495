"""Views of one result: terminal, JSON, Markdown, CSV and HTML. Nothing here computes a metric."""
