"""Content kept once, under its hash: attachments and agents' setups."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import lru_cache

from turnrail.core.setup import Setup
from turnrail.store.database import Tx

_INSERT = "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING"


def put_setup(tx: Tx, setup: Setup) -> str:
    json = setup.json_bytes()
    digest = f"setup-{hashlib.sha256(json).hexdigest()[:24]}"
    tx.run(_INSERT, digest, tx.pack(json))
    return digest


def get_setup(tx: Tx, digest: str) -> Setup:
    return _parsed_setup(tx.unpack(tx.one("SELECT data FROM blobs WHERE hash = ?", digest)[0]))


@lru_cache(maxsize=8)
def _parsed_setup(json: bytes) -> Setup:
    return Setup.model_validate_json(json)


def attach(tx: Tx, session: str, files: Mapping[str, bytes]) -> None:
    for digest, data in files.items():
        tx.run(_INSERT, digest, data)
        tx.run("INSERT INTO attachments VALUES (?, ?) ON CONFLICT DO NOTHING", session, digest)


def files(tx: Tx, digests: Iterable[str]) -> dict[str, bytes]:
    rows = (tx.one("SELECT hash, data FROM blobs WHERE hash = ?", digest) for digest in digests)
    return {row[0]: bytes(row[1]) for row in rows if row}
