"""Naming an MCP server, and saying what its tools may do."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import Any

from turnrail.core.errors import ConfigError
from turnrail.tools.credentials import checked_url, secrets_in
from turnrail.tools.declaration import declare

Allowed = Sequence[str] | Mapping[str, str | Mapping[str, Any]]

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_TRANSPORTS = ("stdio", "http", "streamable-http", "streamable_http", "streamableHttp")
_MAX_SECONDS = 3_600


def _all_text(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


@dataclass(frozen=True)
class MCPServer:
    """A server to start (`command`) or to reach (`url`).

    Only the tools in `allow` exist for the model. It lists names, or maps each name to its effect or to
    options of `@tool`. `effect`, `trust` and `timeout` hold for those that say nothing else.
    """

    name: str
    _: KW_ONLY
    allow: Allowed = ()
    command: str | os.PathLike[str] | None = None
    args: Sequence[str | os.PathLike[str]] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | os.PathLike[str] | None = None
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    effect: str = "mutating"
    trust: str = "untrusted"
    prefix: str = ""
    timeout: float = 30.0
    start_timeout: float = 20.0

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ConfigError(f"{self.label} needs either command= or url=, and not both.")
        if self.url:
            checked_url(self.url, self.label)
        if not isinstance(self.args, list | tuple):
            raise ConfigError(f"{self.label} needs args as a list, with one item for each argument.")
        if not all(
            isinstance(each, Mapping) and _all_text(each.values()) for each in (self.env, self.headers)
        ):
            raise ConfigError(f"{self.label} needs env and headers as names with text; put values in quotes.")
        for seconds in (self.timeout, self.start_timeout):
            # Some programs keep milliseconds under the same key.
            if not isinstance(seconds, int | float) or not 0 < seconds <= _MAX_SECONDS:
                raise ConfigError(
                    f"{self.label} has the timeout {seconds!r}; give seconds, up to {_MAX_SECONDS}."
                )
        if not (
            self.allow and isinstance(self.allow, list | tuple | set | Mapping) and _all_text(self.allow)
        ):
            raise ConfigError(
                f'{self.label} allows no tool; name each, as in allow={{"search": "read_only"}}.'
            )
        for remote in self.allow:
            declare({"parameters": {}, **self.contract(remote), "url_argument": None})

    @property
    def label(self) -> str:
        return f"MCP server {self.name!r}"

    @property
    def secrets(self) -> tuple[str, ...]:
        return secrets_in(self.url, self.env, self.headers)

    def contract(self, remote: str) -> dict[str, Any]:
        """The host's word on one of the server's tools. The server's own hints play no part."""
        own = self.allow[remote] if isinstance(self.allow, Mapping) else {}
        return {
            # MCP permits dots and slashes in a name; model providers do not.
            "name": self.prefix + re.sub(r"[./]", "_", remote),
            "effect": self.effect,
            "trust": self.trust,
            "timeout": self.timeout,
            "network": True,
            **(own if isinstance(own, Mapping) else {"effect": own}),
        }


def mcp_servers(
    config: Mapping[str, Any] | str | os.PathLike[str], *, allow: Mapping[str, Allowed] | None = None
) -> list[MCPServer]:
    """The servers of an `mcpServers` object or JSON file.

    `allow` picks servers and gives each one's allow-list. Without it, each entry carries its own.
    """
    loaded = config if isinstance(config, Mapping) else _read(Path(config).expanduser())
    entries = loaded.get("mcpServers") if isinstance(loaded, Mapping) else None
    if not isinstance(entries, Mapping) or not all(isinstance(each, Mapping) for each in entries.values()):
        raise ConfigError(
            'An MCP configuration looks like {"mcpServers": {"name": {"command": ...}}}; use that.'
        )
    if allow is None:
        return [_server(name, entry) for name, entry in entries.items() if not entry.get("disabled")]
    if unknown := [name for name in allow if name not in entries]:
        raise ConfigError(f"No MCP server is called {unknown[0]!r}; allow= takes {', '.join(entries)}.")
    return [_server(name, {**entries[name], "allow": tools}) for name, tools in allow.items()]


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ConfigError(f"Cannot read the MCP configuration {path} ({error}); give a JSON file.") from None


def _server(name: str, entry: Mapping[str, Any]) -> MCPServer:
    transport = entry.get("type", entry.get("transport", "stdio"))
    if transport not in _TRANSPORTS:
        raise ConfigError(f"MCP server {name!r} uses {transport!r}; use its stdio or streamable HTTP form.")
    # Other programs keep their own settings, such as autoApprove, in the same file.
    known = {option.name for option in fields(MCPServer)} - {"name"}
    return MCPServer(name, **{key: _expanded(value, name) for key, value in entry.items() if key in known})


def _expanded(value: Any, server: str) -> Any:
    def lookup(match: re.Match[str]) -> str:
        found: str | None = os.environ.get(match[1], match[2])
        if found is None:
            raise ConfigError(f"MCP server {server!r} needs the environment variable {match[1]}; set it.")
        return found

    if isinstance(value, Mapping):
        return {key: _expanded(item, server) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, server) for item in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value
