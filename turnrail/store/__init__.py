"""Sessions, turns, approvals, the ledger and checkpoints, in SQLite or PostgreSQL."""

from turnrail.store.database import Store, Tx

__all__ = ["Store", "Tx"]
