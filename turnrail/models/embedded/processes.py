"""The embedded model's two child processes, as the agent sees them."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

from turnrail.core.errors import ConfigError, ModelUnavailable

_MOST_THREADS = 8
_LOG_TAIL = 4_000


def threads() -> int:
    chosen = os.environ.get("TURNRAIL_THREADS", "").strip()
    if not chosen:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, _MOST_THREADS)
    if not chosen.isdecimal() or not 1 <= int(chosen) <= 512:
        raise ConfigError(f"TURNRAIL_THREADS is {chosen!r}; set it to a number from 1 to 512.")
    return int(chosen)


def start_preparing(name: str) -> "subprocess.Popen[str]":
    """Its progress goes to our standard error."""
    command = [sys.executable, "-P", "-m", "turnrail.models.embedded.preparing", name]
    environment = {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        **os.environ,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONIOENCODING": "utf-8",
    }
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment, encoding="utf-8"
    )


class Server:
    """llama.cpp on loopback, behind a key of its own. Constructing it starts loading the weights."""

    def __init__(self, file: Path, window: int) -> None:
        self.key = secrets.token_urlsafe(32)
        self.url = ""
        self._file = file
        settings = {"path": str(file), "key": self.key, "window": window, "threads": threads()}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `stop`)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("serving.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # OpenMP's threads otherwise spin while they wait, on cores that others need.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            # Ctrl-C in a terminal stops a turn, not the model.
            process_group=0,
        )
        self.stop = weakref.finalize(self, _end, self._process, self._log, os.getpid())
        assert self._process.stdin
        self._process.stdin.write(json.dumps(settings).encode() + b"\n")
        self._process.stdin.flush()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_until_ready(self) -> None:
        """This blocks while the weights load."""
        assert self._process.stdout
        self.url = self._process.stdout.readline().decode().strip()
        if not self.url:
            raise ModelUnavailable(
                f"llama.cpp could not load {self._file} ({self._first_error()}); "
                "check that it is a whole GGUF chat model that fits in memory."
            )

    async def ask(self, path: str, body: Any = None) -> Any:
        """A GET, or a POST of `body`. Cancelling it ends the server's work too."""
        import aiohttp

        headers = {"Authorization": f"Bearer {self.key}"}
        try:
            async with (
                aiohttp.ClientSession(self.url, headers=headers, timeout=aiohttp.ClientTimeout()) as session,
                session.request("GET" if body is None else "POST", path, json=body) as response,
            ):
                response.raise_for_status()
                return await response.json()
        except aiohttp.ClientError as error:
            raise ModelUnavailable(f"The embedded model did not answer ({error}); try again.") from None

    def _first_error(self) -> str:
        code = self._process.wait()
        self._log.seek(0)
        lines = self._log.read(_LOG_TAIL).decode(errors="replace").strip().splitlines() or [
            f"exit code {code}"
        ]
        return lines[-1 if lines[0].startswith("Traceback") else 0][:200]


def _end(process: "subprocess.Popen[bytes]", log: IO[bytes], owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves its parent's server alone
        process.kill()  # it holds nothing that needs saving
        process.communicate()
        log.close()
