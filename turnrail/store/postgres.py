"""The PostgreSQL backend: a small pool, and one connection that holds the worker's advisory lock."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from turnrail.core.errors import StoreError
from turnrail.store.database import Execute

_WAIT_SECONDS = 10
_POOL_SECONDS, _GLANCE_SECONDS = 0.5, 0.01
"""How long to wait for the pool before asking the server why: as a rule, and during an outage."""
# Without these, a statement sent to a vanished server waits for a quarter of an hour, or for ever.
_DEFAULTS = {
    "connect_timeout": _WAIT_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
    "application_name": "turnrail",
}
# The keepalives let the server notice a vanished machine, and free its locks, in about 20 seconds.
_SETTINGS = (
    "SET search_path = turnrail; SET default_transaction_isolation = 'read committed';"
    "SET idle_in_transaction_session_timeout = '30s';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3"
)

Connection = psycopg.Connection[Any]


@cache
def _placeholders(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


class Postgres:
    connections = 6
    column_types = {"blob": "BYTEA"}

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's message may quote the password.
            raise StoreError("The store URL is malformed; write postgresql://user@host/database.") from None
        self.name = f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"
        self._url = url
        self._options = {name: parts.get(name, value) for name, value in _DEFAULTS.items()} | {
            "autocommit": True
        }
        self._outage: tuple[float, str] | None = None
        """Until when the last failure to connect stands, and its cause. None once the server has answered."""
        self._pool: ConnectionPool[Connection] | None = None
        self._presence: Connection | None = None
        self._lock = threading.Lock()
        self._announcing = threading.Lock()

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0]
            remedy = (
                "; check the server, and try again" if isinstance(error, psycopg.OperationalError) else ""
            )
            raise StoreError(f"Cannot use the store {self.name}: {cause}{remedy}.") from error

    def _connect(self) -> Connection:
        # Those who queued behind a slow failure share it, or 200 turns would each wait out a timeout.
        if (outage := self._outage) and time.monotonic() < outage[0]:
            raise psycopg.OperationalError(outage[1])
        began = time.monotonic()
        try:
            connection: Connection = psycopg.connect(self._url, **self._options)  # type: ignore[arg-type]
        except psycopg.OperationalError as error:
            now = time.monotonic()
            self._outage = now + min(now - began, 1), str(error)
            raise
        self._outage = None
        _configure(connection)
        return connection

    def _opened(self) -> "ConnectionPool[Connection]":
        if not self._pool:
            # A pool reports only that it timed out; a direct connection names the cause.
            self._connect().close()
        with self._lock:
            self._pool = self._pool or ConnectionPool(
                self._url,
                kwargs=self._options,
                configure=_configure,
                min_size=1,
                max_size=self.connections,
                reconnect_timeout=_POOL_SECONDS,
                open=True,
            )
            return self._pool

    def _begin(self, pool: "ConnectionPool[Connection]", write: bool) -> Connection:
        """A connection with a transaction begun. Those that a server restart broke are passed over."""
        deadline = time.monotonic() + 3 * _WAIT_SECONDS
        while True:
            connection = None
            try:
                connection = pool.getconn(_GLANCE_SECONDS if self._outage else _POOL_SECONDS)
                connection.execute("BEGIN" if write else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            except psycopg.OperationalError:
                if connection:
                    pool.putconn(connection)
                if pool.closed or time.monotonic() > deadline:
                    raise
                self._connect().close()
            else:
                self._outage = None
                return connection

    @contextmanager
    def transaction(self, write: bool) -> Iterator[Execute]:
        with self._reported():
            pool = self._opened()
            connection = self._begin(pool, write)
            try:
                with connection:
                    yield lambda sql, values: connection.execute(_placeholders(sql), values)
            finally:
                pool.putconn(connection)

    def lock_schema(self, execute: Execute) -> None:
        execute("SELECT pg_advisory_xact_lock(hashtextextended('turnrail', 0))", ())
        if not execute("SELECT 1 FROM pg_namespace WHERE nspname = 'turnrail'", ()).fetchone():
            execute("CREATE SCHEMA turnrail", ())

    def is_empty(self, execute: Execute) -> bool:
        return not execute("SELECT 1 FROM pg_tables WHERE schemaname = 'turnrail' LIMIT 1", ()).fetchone()

    def announce(self, worker: str) -> None:
        with self._announcing, self._reported():
            if self._presence is None or _dropped(self._presence):
                presence = self._connect()
                presence.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", (worker,))
                self._presence = presence

    def is_alive(self, worker: str) -> bool:
        with self.transaction(False) as execute:
            free = execute("SELECT pg_try_advisory_xact_lock_shared(hashtextextended(?, 0))", (worker,))
            return not free.fetchone()[0]

    def compact(self) -> None:
        with self._reported(), self._connect() as connection:
            connection.execute("VACUUM batches, turns, exchanges, blobs")

    def close(self) -> None:
        with self._announcing, self._lock:
            for resource in (self._presence, self._pool):
                if resource:
                    resource.close()
            self._presence = self._pool = None


def _configure(connection: Connection) -> None:
    connection.execute(_SETTINGS)


def _dropped(connection: Connection) -> bool:
    """Whether the server has hung up. Reads the socket without a round trip."""
    try:
        # The first read may only take in the server's farewell; the second meets the end.
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except psycopg.OperationalError:
        connection.close()
    return connection.closed
