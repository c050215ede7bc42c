"""Replay, datasets, comparisons and the dashboard."""
