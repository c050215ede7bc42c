"""Turnrail beside five other agent frameworks, on one loopback server."""
