"""One interface over SQLite and PostgreSQL. Queries are plain functions of a transaction."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar

import orjson
import zstandard

from turnrail.core.errors import ConfigError, StoreError

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

P = ParamSpec("P")
T = TypeVar("T")

Execute = Callable[[str, Sequence[Any]], Any]
_MASK = "[redacted]"
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')


def scrubbed(text: str, secrets: Sequence[str]) -> str:
    """Text as the store would keep it. A turn works on this form, so that its recording replays."""
    for secret in secrets:
        text = text.replace(secret, _MASK)
    return text


class Backend(Protocol):
    name: str
    """Safe to show: it holds no password."""
    connections: int
    column_types: dict[str, str]

    def transaction(self, write: bool) -> AbstractContextManager[Execute]:
        """Commits on leaving, and turns the driver's errors into `StoreError`."""

    def lock_schema(self, execute: Execute) -> None:
        """Keep other workers from migrating until this transaction ends."""

    def is_empty(self, execute: Execute) -> bool: ...

    def announce(self, worker: str) -> None:
        """Hold a lock in the worker's name that dies with this process. Takes it again if it was lost."""

    def is_alive(self, worker: str) -> bool: ...

    def compact(self) -> None:
        """Give the space of deleted rows back."""

    def close(self) -> None:
        """Let go of connections and the worker's lock. The next use opens them again."""


class Tx:
    """A transaction. Whatever passes through it loses the configured secrets."""

    __slots__ = ("_execute", "secrets")

    def __init__(self, execute: Execute, secrets: Sequence[str]) -> None:
        self._execute = execute
        self.secrets = secrets

    def _cursor(self, sql: str, values: Sequence[Any]) -> Any:
        if self.secrets:
            values = [scrubbed(value, self.secrets) if type(value) is str else value for value in values]
        return self._execute(sql, values)

    def run(self, sql: str, *values: Any) -> int:
        """The number of rows changed."""
        return int(self._cursor(sql, values).rowcount)

    def all(self, sql: str, *values: Any) -> list[Any]:
        return list(self._cursor(sql, values).fetchall())

    def one(self, sql: str, *values: Any) -> Any:
        rows = self.all(sql, *values)
        return rows[0] if rows else None

    def pack(self, json: bytes) -> bytes:
        if any(orjson.dumps(secret)[1:-1] in json for secret in self.secrets):
            json = _JSON_STRING.sub(self._scrubbed_string, json)
        return zstandard.compress(json, 1)

    def _scrubbed_string(self, found: re.Match[bytes]) -> bytes:
        return orjson.dumps(scrubbed(orjson.loads(found[0]), self.secrets))

    def unpack(self, blob: bytes) -> bytes:
        try:
            return zstandard.decompress(blob)
        except zstandard.ZstdError as error:
            raise StoreError(f"The store holds a damaged record ({error}); restore a backup.") from error


class Store:
    """A SQLite file, `:memory:` or a `postgresql://` URL. It opens, and migrates, on first use."""

    def __init__(self, url: str | os.PathLike[str], *, create: bool = True) -> None:
        if not url or not isinstance(url, str | os.PathLike):
            raise StoreError(f'A store is a file path, ":memory:" or a postgresql:// URL, not {url!r:.40}.')
        self.url = os.fspath(url)
        self.backend = _backend(self.url, create)
        self.secrets: tuple[str, ...] = ()
        self._create = create
        self._migrated = False
        self._process: int | None = None
        self._lock = threading.Lock()
        self._threads: ThreadPoolExecutor | None = None

    def check_process(self) -> None:
        """A forked child has its parent's connections and locks, and none of its threads."""
        self._process = self._process or os.getpid()
        if self._process != os.getpid():
            raise ConfigError("This agent was used before the process forked; start it after the fork.")

    def open(self) -> None:
        self.check_process()
        if self._migrated:
            return
        from turnrail.store.migrations import migrate

        with self._lock:
            migrate(self.backend, self._create)
            self._migrated = True

    def read(self, query: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        self.open()
        with self.backend.transaction(False) as execute:
            return query(Tx(execute, self.secrets), *args, **kwargs)

    def write(self, query: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        self.open()
        with self.backend.transaction(True) as execute:
            return query(Tx(execute, self.secrets), *args, **kwargs)

    async def aread(self, query: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.offload(lambda: self.read(query, *args, **kwargs))

    async def awrite(self, query: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.offload(lambda: self.write(query, *args, **kwargs))

    async def offload(self, work: Callable[[], T]) -> T:
        """Run blocking work on the store's own threads, which no slow tool can occupy."""
        import asyncio

        self.check_process()
        if (threads := self._threads) is None:
            from concurrent.futures import ThreadPoolExecutor

            threads = self._threads = ThreadPoolExecutor(self.backend.connections, "turnrail-store")
        return await asyncio.get_running_loop().run_in_executor(threads, work)

    def compact(self) -> None:
        self.open()
        self.backend.compact()

    def close(self) -> None:
        self.backend.close()
        # Its threads end once the work that they were given is done and nothing refers to them.
        self._threads = None


def _backend(url: str, create: bool) -> Backend:
    scheme, is_url, _ = url.partition("://")
    if not is_url:
        from turnrail.store.sqlite import Sqlite

        return Sqlite(url, create)
    if scheme not in ("postgresql", "postgres"):
        raise StoreError(f"A store is a file path or a postgresql:// URL, not a {scheme}:// URL.")
    try:
        from turnrail.store.postgres import Postgres
    except ImportError as error:
        raise StoreError("A PostgreSQL store needs Turnrail's `postgres` extra; install it.") from error
    return Postgres(url)
