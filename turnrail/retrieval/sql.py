"""A host's SQL, run with bound parameters on a connection that cannot write."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from turnrail.core.cancellation import Cancellation
from turnrail.core.errors import ConfigError, StoreError

HOST_PARAMETER = "user"

# Strings, quoted names, comments and casts are matched so that a colon inside them is passed over.
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\1\$|::|:(?P<name>[A-Za-z_]\w*)""", re.DOTALL
)


class ReadOnlyQuery:
    def __init__(self, database: str, sql: str) -> None:
        self._sql = sql
        self.parameters = tuple(
            dict.fromkeys(found["name"] for found in _TOKEN.finditer(sql) if found["name"])
        )
        self._postgres = database.startswith(("postgresql://", "postgres://"))
        path = Path(database.removeprefix("sqlite:///")).expanduser()
        if not self._postgres and not path.is_file():
            shown = "that URL" if "://" in database else repr(database)
            raise ConfigError(f"There is no database at {shown}; give a SQLite file or a postgresql:// URL.")
        self._database = database if self._postgres else f"{path.absolute().as_uri()}?mode=ro"
        self.secrets = tuple(re.findall(r"://[^:/]*:([^@]+)@", database))

    def rows(
        self, values: Mapping[str, Any], limit: int, timeout: float, stop: Cancellation
    ) -> list[dict[str, Any]]:
        """At most `limit` rows. Blocks."""
        if self._postgres:
            return self._from_postgres(values, limit, timeout)
        try:
            with closing(sqlite3.connect(self._database, uri=True, timeout=timeout)) as connection:
                # A read-only connection would still allow ATTACH and VACUUM INTO, which write other files.
                connection.execute("PRAGMA query_only = ON")
                connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
                connection.set_progress_handler(stop.is_set, 10_000)
                return _fetch(connection.execute(self._sql, values), limit)
        except sqlite3.Error as error:
            raise _failed(error) from error

    def _from_postgres(self, values: Mapping[str, Any], limit: int, timeout: float) -> list[dict[str, Any]]:
        try:
            import psycopg
        except ImportError:
            raise ConfigError("PostgreSQL needs an extra; run pip install 'turnrail[postgres]'.") from None
        sql = _TOKEN.sub(
            lambda found: f"%({found['name']})s" if found["name"] else found[0], self._sql.replace("%", "%%")
        )
        try:
            with closing(psycopg.connect(self._database, connect_timeout=max(2, int(timeout)))) as connection:
                connection.read_only = True
                connection.execute(
                    "SELECT set_config('statement_timeout', %s, true)", [str(int(timeout * 1000))]
                )
                # A named cursor takes one query and nothing else, and sends only the rows that are asked for.
                with connection.cursor("live_data") as cursor:
                    return _fetch(cursor.execute(sql.encode(), values), limit)
        except psycopg.Error as error:
            raise _failed(error) from error


def _fetch(cursor: Any, limit: int) -> list[dict[str, Any]]:
    columns = [column[0] for column in cursor.description or ()]
    if len(set(columns)) < len(columns):
        raise StoreError("The live data query gives two columns the same name; rename one with AS.")
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchmany(limit)]


def _failed(error: Exception) -> StoreError:
    cause = str(error).strip().partition("\n")[0]
    return StoreError(f"The live data query failed ({cause}); it must be one statement that only reads.")
