"""Finds numbers, amounts, dates, times and identifiers in a text. Start with `scanning`."""
