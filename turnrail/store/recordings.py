"""Batches: a turn's tape and checkpoints, written together at each durable point."""

from typing import NamedTuple

from turnrail.core.errors import NotFound
from turnrail.core.record import Record
from turnrail.core.recording import Entry, Recording, Span
from turnrail.core.session import Session
from turnrail.store import blobs, sessions, turns
from turnrail.store.database import Tx


class Batch(NamedTuple):
    """JSON of what happened since the last batch."""

    tape: bytes | None
    checkpoints: bytes | None


class _Tape(Record):
    entries: tuple[Entry, ...]
    spans: tuple[Span, ...]


def append(tx: Tx, turn: str, seq: int, batch: Batch) -> None:
    packed = (part and tx.pack(part) for part in batch)
    tx.run("INSERT INTO batches VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", turn, seq, *packed)


def _column(tx: Tx, column: str, turn: str) -> list[bytes]:
    rows = tx.all(f"SELECT {column} FROM batches WHERE turn = ? AND {column} IS NOT NULL ORDER BY seq", turn)
    return [tx.unpack(data) for (data,) in rows]


def checkpoints(tx: Tx, turn: str) -> list[bytes]:
    return _column(tx, "checkpoints", turn)


def checkpointed(tx: Tx) -> list[str]:
    return [turn for (turn,) in tx.all("SELECT DISTINCT turn FROM batches WHERE checkpoints IS NOT NULL")]


def drop_checkpoints(tx: Tx, turn: str) -> None:
    tx.run("UPDATE batches SET checkpoints = NULL WHERE turn = ?", turn)


def load(tx: Tx, turn_id: str, session: Session | None = None) -> Recording:
    """`session`, the one that the turn began in, spares a read of the history."""
    row = turns.get(tx, turn_id)
    if row.status == turns.RUNNING:
        raise NotFound(f"Turn {turn_id} is still running; wait for it, or run `turnrail recover` if it died.")
    turn = turns.state(tx, turn_id)
    tapes = [_Tape.model_validate_json(json) for json in _column(tx, "tape", turn_id)]
    # A span that was open at one batch, or a step that was resumed, comes again in a later one.
    entries = {entry.key: entry for tape in tapes for entry in tape.entries}
    spans = {span.id: span for tape in tapes for span in tape.spans}
    triggers = {index: step.trigger for index, step in enumerate(turn.steps)}
    setups = {0: row.setup} | {entry.step: entry.value for entry in entries.values() if entry.kind == "setup"}
    return Recording(
        turn=turn,
        session=sessions.load(tx, row.session, turn.request.user, row.base, session),
        setups={step: blobs.get_setup(tx, digest) for step, digest in setups.items()},
        entries=tuple(entries.values()),
        spans=tuple(span.but(trigger=triggers.get(span.step)) for _, span in sorted(spans.items())),
    )
