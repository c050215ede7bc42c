"""Sessions, turns, approvals, the ledger and checkpoints, in SQLite or PostgreSQL."""
