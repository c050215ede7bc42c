"""Checks that pass or reject an answer. `review` runs them in order."""
