"""Sessions: who holds each, and its history."""

import time
from typing import NamedTuple

from turnrail.core.errors import NotFound, SessionDenied
from turnrail.core.session import Exchange, Session
from turnrail.store.database import Tx


class SessionRow(NamedTuple):
    id: str
    user: str | None
    length: int
    """Committed exchanges."""
    open_turn: str | None
    """The turn that is running or paused."""
    holder: str | None
    """The hold of the worker that runs it."""
    updated_at: float


class Head(NamedTuple):
    """Enough to tell whether a cached session is current."""

    first_turn: str
    """Tells this session from a deleted one of the same id."""
    length: int


_COLUMNS = "id, nullif(owner, ''), length, open_turn, holder, updated_at"


def claim(tx: Tx, session: str, user: str | None, turn: str, holder: str) -> Head | SessionRow:
    """Open a turn in the session, creating it if need be. Gives the session's row when it is taken."""
    head = tx.one(
        "INSERT INTO sessions (id, owner, first_turn, open_turn, holder, updated_at) "
        "VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (id) DO UPDATE SET open_turn = excluded.open_turn, holder = excluded.holder "
        "WHERE sessions.open_turn IS NULL AND sessions.owner = excluded.owner RETURNING first_turn, length",
        session, user or "", turn, turn, holder, time.time(),
    )  # fmt: skip
    if head:
        return Head(*head)
    row = get(tx, session)
    if row.user != user:
        raise SessionDenied(f"Session {session} belongs to another user; use a session id of your own.")
    return row


def take_over(tx: Tx, session: str, turn: str, previous: str | None, holder: str) -> bool:
    """Take the open turn from its previous holder, or from nobody when it is paused."""
    query = "UPDATE sessions SET holder = ? WHERE id = ? AND open_turn = ? AND coalesce(holder, '') = ?"
    return tx.run(query, holder, session, turn, previous or "") > 0


def hand_on(tx: Tx, session: str, holder: str, successor: str | None) -> bool:
    """Change the holder if it is still `holder`. Naming the same one locks the row and proves the hold."""
    return (
        tx.run("UPDATE sessions SET holder = ? WHERE id = ? AND holder = ?", successor, session, holder) > 0
    )


def release(tx: Tx, session: str, holder: str, exchange: Exchange | None) -> bool:
    """End the open turn if the hold is still good. This is the only writer of a session's history."""
    row = tx.one(
        "UPDATE sessions SET holder = NULL, open_turn = NULL, length = length + ?, updated_at = ? "
        "WHERE id = ? AND holder = ? RETURNING length",
        int(exchange is not None), time.time(), session, holder,
    )  # fmt: skip
    if row and exchange:
        _append(tx, session, row[0] - 1, exchange)
    return row is not None


def _append(tx: Tx, session: str, seq: int, exchange: Exchange) -> None:
    covers = exchange.summary.covers if exchange.summary else None
    tx.run("INSERT INTO exchanges VALUES (?, ?, ?, ?)", session, seq, covers, tx.pack(exchange.json_bytes()))


def seed(tx: Tx, session: Session) -> None:
    """Create a session that starts from a copy of this history, as forks and evals do."""
    exchanges = [exchange.but(summary=None) for exchange in session.exchanges]
    first = 0
    if session.summary:
        # A summary is stored on an exchange. This one stands for those that it covers.
        first = session.folded - 1
        exchanges.insert(0, Exchange(turn="", question="", summary=session.summary))
    tx.run(
        "INSERT INTO sessions (id, owner, first_turn, length, updated_at) VALUES (?, ?, '', ?, ?)",
        session.id, session.user or "", session.length, time.time(),
    )  # fmt: skip
    for seq, exchange in enumerate(exchanges, first):
        _append(tx, session.id, seq, exchange)


def exchanges(tx: Tx, session: str, start: int = 0, end: int = 2**31 - 1) -> list[Exchange]:
    """Committed exchanges, oldest first, whether or not a summary covers them."""
    rows = tx.all(
        "SELECT data FROM exchanges WHERE session = ? AND seq >= ? AND seq < ? ORDER BY seq",
        session,
        start,
        end,
    )
    return [Exchange.model_validate_json(tx.unpack(data)) for (data,) in rows]


def load(tx: Tx, session: str, user: str | None, length: int, known: Session | None = None) -> Session:
    """The session as it was with `length` exchanges. Only what `known` lacks is read."""
    if known is None or known.length > length:
        known = Session(id=session, user=user)
        query = "SELECT max(seq) FROM exchanges WHERE session = ? AND seq < ? AND covers IS NOT NULL"
        if length and (seq := tx.one(query, session, length)[0]) is not None:
            known = known.but(summary=exchanges(tx, session, seq, seq + 1)[0].summary)
    if known.length == length:
        return known
    loaded = known.but(exchanges=(*known.exchanges, *exchanges(tx, session, known.length, length)))
    for exchange in loaded.exchanges:
        loaded = loaded.summarised(exchange.summary)
    return loaded


def find(tx: Tx, session: str) -> SessionRow | None:
    row = tx.one(f"SELECT {_COLUMNS} FROM sessions WHERE id = ?", session)
    return SessionRow(*row) if row else None


def get(tx: Tx, session: str) -> SessionRow:
    if row := find(tx, session):
        return row
    raise NotFound(f"There is no session {session!r} in this store; `turnrail sessions` lists them.")


def latest(tx: Tx, limit: int = 50, user: str | None = None) -> list[SessionRow]:
    where, values = ("WHERE owner = ?", [user]) if user else ("", [])
    rows = tx.all(f"SELECT {_COLUMNS} FROM sessions {where} ORDER BY updated_at DESC LIMIT ?", *values, limit)
    return [SessionRow(*row) for row in rows]
