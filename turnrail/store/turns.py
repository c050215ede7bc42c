"""Turns: each one's status and its latest durable state."""

import re
from typing import NamedTuple

from turnrail.core.errors import NotFound
from turnrail.core.turn import TurnState
from turnrail.store.database import Tx

RUNNING = "running"
PAUSED = "paused"


class TurnRow(NamedTuple):
    id: str
    session: str
    status: str
    """`running`, `paused`, or the outcome."""
    started_at: float
    question: str
    """The start of the user's message."""
    base: int
    """The session's length before the turn."""
    setup: str
    cancel: int
    batches: int


_COLUMNS = ", ".join(TurnRow._fields)


def insert(tx: Tx, turn: TurnState, base: int, setup: str) -> None:
    tx.run(
        "INSERT INTO turns (id, session, base, setup, status, started_at, question, state) "
        "VALUES (?, ?, ?, ?, 'running', ?, ?, ?)",
        turn.id, turn.request.session, base, setup, turn.started_at,
        turn.request.text[:120].replace("\0", ""), tx.pack(turn.json_bytes()),
    )  # fmt: skip


def save(tx: Tx, turn: TurnState, status: str, batches: int) -> None:
    query = "UPDATE turns SET status = ?, batches = ?, state = ? WHERE id = ?"
    tx.run(query, status, batches, tx.pack(turn.json_bytes()), turn.id)


def mark_running(tx: Tx, turn: str) -> None:
    tx.run("UPDATE turns SET status = 'running' WHERE id = ?", turn)


def request_cancel(tx: Tx, turn: str) -> None:
    tx.run("UPDATE turns SET cancel = 1 WHERE id = ? AND status IN ('running', 'paused')", turn)


def to_cancel(tx: Tx) -> list[str]:
    return [turn for (turn,) in tx.all("SELECT id FROM turns WHERE status = 'running' AND cancel = 1")]


def running(tx: Tx) -> list[str]:
    return [turn for (turn,) in tx.all("SELECT id FROM turns WHERE status = 'running'")]


def find(tx: Tx, turn: str) -> TurnRow | None:
    row = tx.one(f"SELECT {_COLUMNS} FROM turns WHERE id = ?", turn)
    return TurnRow(*row) if row else None


def get(tx: Tx, turn: str) -> TurnRow:
    if row := find(tx, turn):
        return row
    raise unknown(turn)


def unknown(turn: str) -> NotFound:
    if approval := re.fullmatch(r"([a-z0-9]{12})-\d+", turn):
        return NotFound(f"There is no turn {turn!r}; if that is an approval's id, its turn is {approval[1]}.")
    return NotFound(f"There is no turn {turn!r} in this store, or it was pruned; check the id and the store.")


def state(tx: Tx, turn: str) -> TurnState:
    if row := tx.one("SELECT state FROM turns WHERE id = ?", turn):
        return TurnState.model_validate_json(tx.unpack(row[0]))
    raise unknown(turn)


def of_session(tx: Tx, session: str, limit: int = 50) -> list[TurnRow]:
    """The latest turns, oldest first."""
    query = f"SELECT {_COLUMNS} FROM turns WHERE session = ? ORDER BY started_at DESC LIMIT ?"
    return [TurnRow(*row) for row in reversed(tx.all(query, session, limit))]
