"""Each user's long-term memories."""

import time

import orjson

from turnrail.store.database import Tx


def put(tx: Tx, user: str, key: str, text: str) -> None:
    tx.run(
        "INSERT INTO memories VALUES (?, ?, ?, ?) "
        "ON CONFLICT (owner, key) DO UPDATE SET updated_at = excluded.updated_at, data = excluded.data",
        user, key, time.time(), tx.pack(orjson.dumps(text)),
    )  # fmt: skip


def delete(tx: Tx, user: str, key: str) -> bool:
    return tx.run("DELETE FROM memories WHERE owner = ? AND key = ?", user, key) > 0


def of_user(tx: Tx, user: str) -> list[tuple[str, str]]:
    """Keys and texts, newest first."""
    rows = tx.all("SELECT key, data FROM memories WHERE owner = ? ORDER BY updated_at DESC", user)
    return [(key, orjson.loads(tx.unpack(data))) for key, data in rows]
