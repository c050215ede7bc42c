"""Types, errors and plumbing that every other part shares."""
