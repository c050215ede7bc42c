"""Checks an answer's values against the evidence. Start with `check`."""
