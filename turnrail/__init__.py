"""Turnrail: audited answers, approved actions, replayable turns."""
