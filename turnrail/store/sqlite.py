"""The SQLite backend: one connection, and a lock file for each worker."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from turnrail.core.errors import StoreError
from turnrail.store.database import Execute

if TYPE_CHECKING:
    from filelock import BaseFileLock

_APPLICATION_ID = int.from_bytes(b"Trnl")
_BUSY_SECONDS = 30
_GATE = "setup"


class Sqlite:
    connections = 1
    column_types = {"blob": "BLOB"}

    def __init__(self, path: str, create: bool) -> None:
        self.name = path
        self._path = None if path == ":memory:" else Path(os.path.abspath(os.path.expanduser(path)))
        self._create = create
        self._connection: sqlite3.Connection | None = None
        self._turnstile = threading.RLock()
        self._presence: BaseFileLock | None = None

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise self._foreign() from error
            raise StoreError(f"Cannot use the store {self.name}: {error}.") from error

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._turnstile, self._reported():
            self._connection = self._connection or self._connect()
            yield self._connection

    @contextmanager
    def transaction(self, write: bool) -> Iterator[Execute]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection.execute

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.name} is not a Turnrail store; name another file.")

    def _connect(self) -> sqlite3.Connection:
        if self._path and not self._path.exists():
            if not self._create:
                raise StoreError(f"There is no store at {self.name}; check the path, or run a turn first.")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self._path.touch(0o600, exist_ok=False)
        connection = sqlite3.connect(
            self._path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            mark, tables = connection.execute(
                "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
            ).fetchone()
            if tables and mark != _APPLICATION_ID:
                raise self._foreign()
            if not tables:
                self._initialise(connection)
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        # An agent need not be closed, and Python 3.13 warns of a connection that never was.
        weakref.finalize(self, _close, connection, self._turnstile)
        return connection

    def _initialise(self, connection: sqlite3.Connection) -> None:
        if self._path:
            self._path.chmod(0o600)
            # SQLite does not wait for other connections when it changes the journal mode.
            with self._lock_of(_GATE):
                connection.execute("PRAGMA journal_mode = WAL")

    def lock_schema(self, execute: Execute) -> None:
        execute(f"PRAGMA application_id = {_APPLICATION_ID}", ())

    def is_empty(self, execute: Execute) -> bool:
        return not execute("SELECT count(*) FROM sqlite_master", ()).fetchone()[0]

    def _lock_of(self, name: str) -> "BaseFileLock":
        from filelock import FileLock

        assert self._path
        folder = Path(f"{self._path.resolve()}-workers")
        folder.mkdir(0o700, exist_ok=True)
        return FileLock(folder / name, _BUSY_SECONDS, mode=0o600, thread_local=False)

    def announce(self, worker: str) -> None:
        # Checked under the turnstile: a second thread would wait for the lock that the first has just taken.
        with self._turnstile:
            if not self._path or self._presence:
                return
            with self._connected(), self._lock_of(_GATE):
                presence = self._lock_of(f"{worker}.worker")
                # Every process that exits without closing leaves a file, which nobody else would look at.
                for other in Path(presence.lock_file).parent.glob("*.worker"):
                    self._is_held(other.stem)
                presence.acquire()
                self._presence = presence

    def is_alive(self, worker: str) -> bool:
        if not self._path:
            return False
        # One probe at a time, or each would take the other for the worker.
        with self._reported(), self._lock_of(_GATE):
            return self._is_held(worker)

    def _is_held(self, worker: str) -> bool:
        """A file that nobody holds is deleted."""
        from filelock import Timeout

        probe = self._lock_of(f"{worker}.worker")
        try:
            probe.acquire(blocking=False)
        except Timeout:
            return True
        _discard(probe)
        return False

    def compact(self) -> None:
        with self._connected() as connection:
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._turnstile:
            if self._presence:
                _discard(self._presence)
                self._presence = None
            if self._connection and self._path:
                self._connection.close()
                self._connection = None


def _close(connection: sqlite3.Connection, turnstile: "threading.RLock") -> None:
    with turnstile:
        connection.close()


def _discard(lock: "BaseFileLock") -> None:
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)
