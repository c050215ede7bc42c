"""Side effects, each recorded before it starts and after it ends."""

import hashlib
import json
import time
from typing import Literal

from turnrail.core.calls import Call, CallStatus, Envelope
from turnrail.core.errors import InputError, NotFound
from turnrail.core.record import Record
from turnrail.store.database import Tx

_IN_DOUBT = "status IN ('started', 'unknown')"


class Resolution(Record):
    """A person's word on an effect that was unknown."""

    happened: bool
    by: str | None = None
    note: str | None = None
    at: float


class LedgerEntry(Record):
    schema_name: Literal["turnrail.effect.v1"] = "turnrail.effect.v1"
    key: str
    """The idempotency key that the tool was given."""
    turn: str
    session: str
    started_at: float
    envelope: Envelope
    """Says `unknown` until the tool returns."""
    resolution: Resolution | None = None


def _fingerprint(call: Call) -> str:
    return hashlib.sha256(json.dumps([call.tool, call.args], sort_keys=True).encode()).hexdigest()


def begin(tx: Tx, key: str, turn: str, session: str, call: Call) -> LedgerEntry | None:
    """Record that the effect is about to start. Gives the earlier entry if this key has started before."""
    doubt = Envelope.of(
        call, CallStatus.UNKNOWN, changed_world=True, error="The worker stopped while the call was running."
    )
    entry = LedgerEntry(key=key, turn=turn, session=session, started_at=time.time(), envelope=doubt)
    inserted = tx.run(
        "INSERT INTO effects VALUES (?, ?, ?, ?, 'started', ?, ?) ON CONFLICT DO NOTHING",
        key, turn, session, _fingerprint(call), entry.started_at, tx.pack(entry.json_bytes()),
    )  # fmt: skip
    return None if inserted else get(tx, key)


def _save(tx: Tx, entry: LedgerEntry, status: str) -> None:
    query = "UPDATE effects SET status = ?, data = ? WHERE key = ?"
    tx.run(query, status, tx.pack(entry.json_bytes()), entry.key)


def finish(tx: Tx, key: str, envelope: Envelope) -> None:
    _save(tx, get(tx, key).but(envelope=envelope), envelope.status.value)


def give_up(tx: Tx, turn: str) -> None:
    """Mark what a dead worker had started as unknown."""
    tx.run("UPDATE effects SET status = 'unknown' WHERE turn = ? AND status = 'started'", turn)


def resolve(tx: Tx, key: str, happened: bool, by: str | None = None, note: str | None = None) -> LedgerEntry:
    """Record what really became of an unknown effect."""
    entry = get(tx, key)
    if not tx.run("UPDATE effects SET status = 'resolved' WHERE key = ? AND status = 'unknown'", key):
        raise InputError(f"Effect {key} is not unknown, so there is nothing to record.")
    entry = entry.but(resolution=Resolution(happened=happened, by=by, note=note, at=time.time()))
    _save(tx, entry, "resolved")
    return entry


def _select(tx: Tx, where: str, *values: str) -> list[LedgerEntry]:
    rows = tx.all(f"SELECT data FROM effects WHERE {where} ORDER BY started_at", *values)
    return [LedgerEntry.model_validate_json(tx.unpack(data)) for (data,) in rows]


def get(tx: Tx, key: str) -> LedgerEntry:
    if found := _select(tx, "key = ?", key):
        return found[0]
    raise NotFound(f"There is no effect {key!r}; `turnrail effects` lists the unknown ones.")


def of_turn(tx: Tx, turn: str) -> list[LedgerEntry]:
    return _select(tx, "turn = ?", turn)


def unknown(tx: Tx) -> list[LedgerEntry]:
    # SQLite uses a partial index only when the query repeats its condition.
    return _select(tx, f"{_IN_DOUBT} AND status = 'unknown'")


def unfinished(tx: Tx, call: Call) -> list[tuple[str, str | None]]:
    """The keys of the same call's runs with no known end, each with its holder if it may still be running."""
    return tx.all(
        "SELECT key, holder FROM effects LEFT JOIN sessions "
        f"ON id = session AND open_turn = turn AND status = 'started' WHERE {_IN_DOUBT} AND fingerprint = ?",
        _fingerprint(call),
    )


def any_since(tx: Tx, session: str, started_at: float) -> bool:
    """Whether a turn of the session that began at that time or later started a side effect."""
    query = "SELECT 1 FROM turns t JOIN effects ON turn = t.id WHERE t.session = ? AND t.started_at >= ?"
    return tx.one(f"{query} LIMIT 1", session, started_at) is not None
