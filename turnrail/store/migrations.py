"""The tables, as ordered and named migrations. Add to the end; never edit a released one."""

from turnrail.core.errors import StoreError
from turnrail.store.database import Backend, Execute

MIGRATIONS = {
    "0001_first_tables": """
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, owner TEXT NOT NULL, first_turn TEXT NOT NULL,
            length INTEGER NOT NULL DEFAULT 0,
            open_turn TEXT, holder TEXT, updated_at DOUBLE PRECISION NOT NULL);
        CREATE TABLE exchanges (
            session TEXT NOT NULL, seq INTEGER NOT NULL, covers INTEGER, data {blob} NOT NULL,
            PRIMARY KEY (session, seq));
        CREATE INDEX exchanges_summaries ON exchanges (session, seq) WHERE covers IS NOT NULL;
        CREATE TABLE turns (
            id TEXT PRIMARY KEY, session TEXT NOT NULL, base INTEGER NOT NULL, setup TEXT NOT NULL,
            status TEXT NOT NULL, cancel INTEGER NOT NULL DEFAULT 0, batches INTEGER NOT NULL DEFAULT 0,
            started_at DOUBLE PRECISION NOT NULL, question TEXT NOT NULL, state {blob} NOT NULL);
        CREATE INDEX turns_by_session ON turns (session, started_at);
        CREATE INDEX turns_running ON turns (cancel) WHERE status = 'running';
        CREATE TABLE batches (
            turn TEXT NOT NULL, seq INTEGER NOT NULL, tape {blob}, checkpoints {blob},
            PRIMARY KEY (turn, seq));
        CREATE TABLE approvals (
            id TEXT PRIMARY KEY, turn TEXT NOT NULL, session TEXT NOT NULL, position INTEGER NOT NULL,
            pending INTEGER NOT NULL, data {blob} NOT NULL);
        CREATE INDEX approvals_by_turn ON approvals (turn);
        CREATE INDEX approvals_pending ON approvals (turn) WHERE pending = 1;
        CREATE TABLE effects (
            key TEXT PRIMARY KEY, turn TEXT NOT NULL, session TEXT NOT NULL, fingerprint TEXT NOT NULL,
            status TEXT NOT NULL, started_at DOUBLE PRECISION NOT NULL, data {blob} NOT NULL);
        CREATE INDEX effects_by_turn ON effects (turn);
        CREATE INDEX effects_unknown ON effects (fingerprint) WHERE status IN ('started', 'unknown');
        CREATE TABLE memories (
            owner TEXT NOT NULL, key TEXT NOT NULL, updated_at DOUBLE PRECISION NOT NULL,
            data {blob} NOT NULL, PRIMARY KEY (owner, key));
        CREATE TABLE blobs (hash TEXT PRIMARY KEY, data {blob} NOT NULL);
        CREATE TABLE attachments (session TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (session, hash));
        CREATE INDEX attachments_by_hash ON attachments (hash)
    """,
}


def migrate(backend: Backend, create: bool) -> None:
    with backend.transaction(False) as execute:
        if not _due(backend, execute):
            return
        if not create and backend.is_empty(execute):
            raise StoreError(f"The store {backend.name} is empty; check its name, or run a turn first.")
    with backend.transaction(True) as execute:
        backend.lock_schema(execute)
        due = _due(backend, execute)
        execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)", ())
        for name in due:
            for statement in MIGRATIONS[name].format(**backend.column_types).split(";"):
                execute(statement, ())
            execute("INSERT INTO migrations VALUES (?)", (name,))


def _due(backend: Backend, execute: Execute) -> list[str]:
    applied = set()
    if not backend.is_empty(execute):
        applied = {name for (name,) in execute("SELECT name FROM migrations", ()).fetchall()}
    if newer := applied - MIGRATIONS.keys():
        raise StoreError(
            f"The store {backend.name} was written by a newer version (migration {min(newer)}); "
            "upgrade Turnrail to open it."
        )
    return [name for name in MIGRATIONS if name not in applied]
