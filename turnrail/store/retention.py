"""Deleting what is no longer wanted. Follow with `Store.compact` to give the space back."""

from turnrail.core.errors import SessionBusy
from turnrail.store import sessions
from turnrail.store.database import Tx

_OLD_TURNS = (
    "SELECT id FROM turns WHERE started_at < ? AND status NOT IN ('running', 'paused') "
    "AND id NOT IN (SELECT turn FROM effects WHERE status IN ('started', 'unknown'))"
)


def prune(tx: Tx, before: float) -> int:
    """Delete ended turns that started before this time, with their recordings and checkpoints.

    Conversations, approvals and the ledger stay, as do open turns and those with an unknown effect.
    """
    tx.run(f"DELETE FROM batches WHERE turn IN ({_OLD_TURNS})", before)
    return tx.run(f"DELETE FROM turns WHERE id IN ({_OLD_TURNS})", before)


def delete_session(tx: Tx, session: str) -> None:
    """Delete a session and all that belongs to it. Long-term memories belong to the user, and stay."""
    if not tx.run("DELETE FROM sessions WHERE id = ? AND holder IS NULL", session):
        turn = sessions.get(tx, session).open_turn
        raise SessionBusy(f"Session {session} is running turn {turn}; cancel that first.")
    tx.run("DELETE FROM batches WHERE turn IN (SELECT id FROM turns WHERE session = ?)", session)
    tx.run(
        "DELETE FROM blobs WHERE hash IN (SELECT hash FROM attachments WHERE session = ?) "
        "AND NOT EXISTS (SELECT 1 FROM attachments WHERE hash = blobs.hash AND session <> ?)",
        session, session,
    )  # fmt: skip
    for table in ("turns", "exchanges", "approvals", "effects", "attachments"):
        tx.run(f"DELETE FROM {table} WHERE session = ?", session)
