"""Content kept once, under its hash: attachments and agents' setups."""

import hashlib
from collections.abc import Iterable, Mapping

from turnrail.core.setup import Setup
from turnrail.store.database import Tx

_INSERT = "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING"


def put_setup(tx: Tx, setup: Setup) -> str:
    json = setup.json_bytes()
    digest = f"setup-{hashlib.sha256(json).hexdigest()[:24]}"
    tx.run(_INSERT, digest, tx.pack(json))
    return digest


def get_setup(tx: Tx, digest: str) -> Setup:
    return Setup.model_validate_json(tx.unpack(tx.one("SELECT data FROM blobs WHERE hash = ?", digest)[0]))


def attach(tx: Tx, session: str, files: Mapping[str, bytes]) -> None:
    for digest, data in files.items():
        tx.run(_INSERT, digest, data)
        tx.run("INSERT INTO attachments VALUES (?, ?) ON CONFLICT DO NOTHING", session, digest)


def files(tx: Tx, digests: Iterable[str]) -> dict[str, bytes]:
    rows = (tx.one("SELECT hash, data FROM blobs WHERE hash = ?", digest) for digest in digests)
    return {row[0]: bytes(row[1]) for row in rows if row}
