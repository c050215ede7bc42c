"""run_command."""

import asyncio
import atexit
import os
import shlex
import shutil
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

from turnrail.core.errors import ConfigError
from turnrail.tools.context import ToolContext, ToolError, ToolResult
from turnrail.tools.credentials import secrets_in
from turnrail.tools.declaration import Tool, declare

_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "SYSTEMROOT")
_MAX_OUTPUT_BYTES = 1_000_000


def run_command(
    allow: Sequence[str | Sequence[str]],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 30.0,
) -> Tool:
    """Runs a program, with no shell. A command must start with all the words of one entry of `allow`."""
    if isinstance(allow, str) or not allow:
        raise ConfigError('run_command needs a list of commands, as in allow=["git status", "ls"].')
    if cwd is not None and not os.path.isdir(cwd):
        raise ConfigError(f"run_command cannot work in {os.fspath(cwd)!r}; give an existing folder as cwd.")
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(env or {})
    prefixes = [_words(entry) for entry in allow]
    programs = {words[0]: _located(words[0], environment) for words in prefixes}
    listing = "; ".join(map(shlex.join, prefixes))

    def validate(args: Mapping[str, Any]) -> None:
        argv = args["argv"]
        if not any(argv[: len(words)] == words for words in prefixes):
            raise ToolError(
                f"Not allowed. argv has one item for each word, and starts with one of: {listing}"
            )
        if any("\0" in word for word in argv):
            raise ToolError("An argument cannot hold a NUL character.")

    async def run(args: Mapping[str, Any], context: ToolContext) -> ToolResult:
        validate(args)
        program, *rest = args["argv"]
        return await _execute([programs[program], *rest], cwd, environment)

    argv = {"type": "array", "items": {"type": "string"}, "minItems": 1}
    contract = {
        "name": "run_command",
        "description": f"Run a program, with no shell. argv must start with one of: {listing}",
        "parameters": {"properties": {"argv": argv}, "required": ["argv"]},
        "effect": "mutating",
        "risk": "high",
        "trust": "local",
        "parallel": False,
        "timeout": timeout,
    }
    return Tool(declare(contract), run, validate, secrets=secrets_in(None, env))


def _words(entry: str | Sequence[str]) -> list[str]:
    try:
        words = shlex.split(entry) if isinstance(entry, str) else list(map(str, entry))
    except (ValueError, TypeError) as error:
        raise ConfigError(
            f"run_command cannot read {entry!r} ({error}); give it as a list of words."
        ) from None
    if not words:
        raise ConfigError("run_command has an empty entry in allow; name a program, or drop the entry.")
    return words


def _located(program: str, environment: Mapping[str, str]) -> str:
    """Found once, so that a file which appears later in the working folder cannot stand in for it."""
    path = shutil.which(program, path=environment.get("PATH"))
    if path is None:
        raise ConfigError(
            f"run_command cannot find the program {program!r}; install it or give its whole path."
        )
    return os.path.abspath(path)


class _Child(asyncio.SubprocessProtocol):
    """Keeps the start of each stream. Unlike `Process.wait`, it tells an exit from the closing of pipes."""

    def __init__(self) -> None:
        self.streams = {1: bytearray(), 2: bytearray()}
        self.overflowed = False
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self._pid: int | None = None
        self._born = threading.Event()

    def connection_made(self, transport: Any) -> None:
        self._pid = transport.get_pid()
        self._born.set()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.streams[fd]) < _MAX_OUTPUT_BYTES:
            self.streams[fd] += data
        else:
            self.overflowed = True

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def kill(self) -> None:
        """End the program and whatever it started. On Windows, closing the transport ends the program."""
        if sys.platform != "win32" and self._pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)

    def kill_at_exit(self) -> None:
        self._born.wait(1)  # The program can be running before the loop has heard of it.
        self.kill()


async def _execute(argv: list[str], cwd: Any, environment: Mapping[str, str]) -> ToolResult:
    child, process = _Child(), None
    options: dict[str, Any] = {"cwd": cwd, "env": environment, "stdin": asyncio.subprocess.DEVNULL}
    atexit.register(child.kill_at_exit)
    try:
        loop = asyncio.get_running_loop()
        process, _ = await loop.subprocess_exec(lambda: child, *argv, start_new_session=True, **options)
        await child.exited.wait()
    except OSError as error:
        raise ToolError(f"The program did not start: {error.strerror}.") from None
    finally:
        child.kill()
        atexit.unregister(child.kill_at_exit)
        if process:
            # A daemon that left the group may hold the pipes for ever.
            with closing(process), suppress(TimeoutError):
                await asyncio.wait_for(child.drained.wait(), 1)
    stdout, stderr = (stream.decode(errors="replace") for stream in child.streams.values())
    value = {"exit_code": process.get_returncode(), "stdout": stdout, "stderr": stderr}
    return ToolResult(value, trimmed=child.overflowed)
