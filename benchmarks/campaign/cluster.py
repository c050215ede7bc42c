"""A PostgreSQL server of the campaign's own, with default settings, which it may stop and fill."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import Any, Self


def programs() -> Path | None:
    """The folder of `initdb`. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Cluster:
    def __init__(self, folder_of_programs: Path) -> None:
        self._programs = folder_of_programs
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._url = f"postgresql://turnrail@127.0.0.1:{self._port}"

    def __enter__(self) -> Self:
        self._folder = self._owned(Path(tempfile.mkdtemp(prefix="turnrail-postgres-")))
        self._run("initdb", "--username=turnrail", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def _owned(self, folder: Path) -> Path:
        if self._user:
            shutil.chown(folder, self._user)
        return folder

    def _run(self, program: str, *args: str) -> None:
        command = [self._programs / program, "-D", self._folder, *args]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k ''"
        self._run("pg_ctl", "start", "--log", str(self._folder / "log"), "-o", options)

    def stop(self, mode: str) -> None:
        self._run("pg_ctl", "stop", "--mode", mode)

    def ask(self, sql: str) -> Any:
        """The first value of a statement's result, if it has one."""
        import psycopg

        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchone()[0] if cursor.description else None

    def database(self, disk: Path | None = None) -> str:
        """The URL of a new database, whose tables lie on `disk` if one is given."""
        name = f"campaign_{uuid.uuid4().hex}"
        if disk:
            (disk / name).mkdir()
            self.ask(f"CREATE TABLESPACE {name} LOCATION '{self._owned(disk / name)}'")
        self.ask(f"CREATE DATABASE {name} TABLESPACE {name if disk else 'pg_default'}")
        return f"{self._url}/{name}"

    def drop(self, url: str) -> None:
        name = url.rpartition("/")[2]
        self.ask(f"DROP DATABASE {name} WITH (FORCE)")
        self.ask(f"DROP TABLESPACE IF EXISTS {name}")

    def cpu_seconds(self) -> float:
        """Of all the server's processes, living and gone."""
        pid = (self._folder / "postmaster.pid").read_text().split()[0]
        ticks = 0
        for each in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
            try:
                ticks += sum(
                    map(int, Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15])
                )
            except OSError:
                continue
        return ticks / os.sysconf("SC_CLK_TCK")
