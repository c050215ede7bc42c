"""Checks that pass or reject an answer."""
