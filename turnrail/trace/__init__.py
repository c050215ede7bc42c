"""Spans, recordings, reports and their viewer."""
