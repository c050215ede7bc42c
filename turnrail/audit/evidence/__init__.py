"""Reads what an answer may rest on into an index of values and records. Start with `grounds`."""
