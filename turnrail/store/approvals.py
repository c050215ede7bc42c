"""Approvals. A row is the only proof of permission, and is decided once."""

from collections.abc import Sequence

from turnrail.core.calls import Approval
from turnrail.core.errors import AlreadyDecided, NotFound
from turnrail.store.database import Tx


def ask(tx: Tx, approvals: Sequence[Approval]) -> None:
    for position, approval in enumerate(approvals):
        if approval.decision is None:
            tx.run(
                "INSERT INTO approvals VALUES (?, ?, ?, ?, 1, ?) ON CONFLICT DO NOTHING",
                approval.id, approval.turn, approval.session, position, tx.pack(approval.json_bytes()),
            )  # fmt: skip


def update(tx: Tx, approval: Approval) -> None:
    """Save a decision, or the problem with an edit, on an approval that is still pending."""
    query = "UPDATE approvals SET pending = ?, data = ? WHERE id = ? AND pending = 1"
    if not tx.run(query, int(approval.decision is None), tx.pack(approval.json_bytes()), approval.id):
        raise closed(get(tx, approval.id))


def closed(approval: Approval) -> AlreadyDecided:
    if decision := approval.decision:
        by = f" by {decision.by}" if decision.by else ""
        return AlreadyDecided(f"Approval {approval.id} was already decided ({decision.choice}{by}).")
    return AlreadyDecided(f"Approval {approval.id} is closed: its turn ended without it, and it did not run.")


def close_all(tx: Tx, turn: str) -> None:
    tx.run("UPDATE approvals SET pending = 0 WHERE turn = ? AND pending = 1", turn)


def _select(tx: Tx, where: str, *values: str) -> list[Approval]:
    rows = tx.all(f"SELECT data FROM approvals WHERE {where} ORDER BY position", *values)
    return [Approval.model_validate_json(tx.unpack(data)) for (data,) in rows]


def get(tx: Tx, approval: str) -> Approval:
    if found := _select(tx, "id = ?", approval):
        return found[0]
    raise NotFound(f"There is no approval {approval!r}; `turnrail approvals` lists those that wait.")


def of_turn(tx: Tx, turn: str) -> list[Approval]:
    return _select(tx, "turn = ?", turn)


def pending(tx: Tx, turn: str | None = None) -> list[Approval]:
    """Those that wait, in one turn or in all, oldest first."""
    found = _select(tx, "pending = 1 AND turn = ?", turn) if turn else _select(tx, "pending = 1")
    return sorted(found, key=lambda approval: approval.requested_at)
