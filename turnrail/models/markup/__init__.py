"""Tool calls and reasoning that a model writes as text."""
