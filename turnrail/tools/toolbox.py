"""An agent's tools, from all the forms in which a host may give them."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from turnrail.core.errors import ConfigError
from turnrail.core.instances import is_instance
from turnrail.tools.arguments import validator_of
from turnrail.tools.declaration import Tool, tool
from turnrail.tools.threads import in_thread

if TYPE_CHECKING:
    from turnrail.tools.mcp.config import MCPServer
    from turnrail.tools.mcp.connection import Connection

_BY_NAME = ("current_time", "fetch_url", "weather")
_MEMORY = "pass memory=True to the Agent"
_NEEDS = {
    "web_search": "give web_search(SearxNG(url)) or web_search(DuckDuckGo()), from turnrail.tools.builtins",
    "run_command": 'give run_command(allow=["git status"]), from turnrail.tools.builtins',
    "device_control": 'give device_control({"lamp": {"on": function}}), from turnrail.tools.builtins',
    "remote_topic": "give remote_topic(url, topics, effect=...), from turnrail.tools.builtins",
    "mcp_call": "give an MCPServer(...) in tools as well",
    "knowledge_search": "pass knowledge= to the Agent",
    "local_data_summary": "give a LiveData(...) in tools",
    "memory_get": _MEMORY,
    "memory_write": _MEMORY,
    "memory_forget": _MEMORY,
}


class Toolbox:
    """`tools` is whole once `start` has listed the MCP servers."""

    def __init__(self, entries: Iterable[Any] = ()) -> None:
        given = list(_flattened(entries))
        servers: list[MCPServer] = [entry for entry in given if _is_server(entry)]
        self._fold = bool(servers) and any(map(_is_fold, given))
        self._connections = [_connection(server) for server in servers]
        self._own = [
            _declared(entry) for entry in given if not (_is_server(entry) or (servers and _is_fold(entry)))
        ]
        _refuse_duplicates(
            [t.spec.name for t in self._own] + [s.contract(name)["name"] for s in servers for name in s.allow]
        )
        self.tools: dict[str, Tool] = {t.spec.name: t for t in self._own}
        holders: list[Tool | MCPServer] = [*self._own, *servers]
        self.secrets: tuple[str, ...] = tuple(secret for holder in holders for secret in holder.secrets)

    @property
    def problems(self) -> dict[str, str]:
        """Why each MCP server that is down went down, by its name."""
        return {c.server.name: c.problem for c in self._connections if c.problem}

    async def start(self) -> None:
        """A server that is down stops nothing: its tools report it, and try it again, when called."""
        try:
            await asyncio.gather(*(connection.start() for connection in self._connections))
            if self._own or self._connections:
                await in_thread(self._assemble)
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        await asyncio.gather(*(connection.stop() for connection in self._connections))

    def _assemble(self) -> None:
        tools = [*self._own, *self._remote_tools()]
        _refuse_duplicates([t.spec.name for t in tools])
        for each in tools:
            validator_of(each.spec)
        self.tools.clear()
        self.tools.update((t.spec.name, t) for t in tools)

    def _remote_tools(self) -> list[Tool]:
        if not self._connections:
            return []
        from turnrail.tools.mcp.exposure import exposed_tools, fold_reads

        remote = [t for connection in self._connections for t in exposed_tools(connection)]
        return fold_reads(remote) if self._fold else remote


def _is_server(entry: Any) -> bool:
    return is_instance(entry, "turnrail.tools.mcp.config", "MCPServer")


def _connection(server: "MCPServer") -> "Connection":
    from turnrail.tools.mcp.connection import Connection

    return Connection(server)


def _is_fold(entry: Any) -> bool:
    return isinstance(entry, str) and entry == "mcp_call"


def _flattened(entries: Any) -> Iterator[Any]:
    if isinstance(entries, Mapping) and "mcpServers" in entries:
        from turnrail.tools.mcp.config import mcp_servers

        yield from mcp_servers(entries)
    elif isinstance(entries, list | tuple | set | Iterator):
        for entry in entries:
            yield from _flattened(entry)
    else:
        yield entries


def _declared(entry: Any) -> Tool:
    if isinstance(entry, str):
        return _built_in(entry)
    if isinstance(entry, Tool):
        if entry.bind_to:
            raise ConfigError(f"Tool {entry.spec.name!r} is a method; take it from an instance of its class.")
        return entry
    if is_instance(entry, "turnrail.retrieval.live_data", "LiveData"):
        from turnrail.tools.builtins.local_data import local_data_tool

        return local_data_tool(entry)
    if isinstance(entry, Mapping) or entry is None:
        raise ConfigError(
            f"{entry!r:.60} is no tool; for a JSON Schema, give tool(function, parameters=schema)."
        )
    is_ours = str(getattr(entry, "__module__", "")).startswith("turnrail.tools.builtins.")
    if is_ours and getattr(entry, "__name__", "") in (*_BY_NAME, *_NEEDS):
        return _built_in(entry.__name__)  # The factory itself, not called.
    source: object = entry
    return tool(source)


def _built_in(name: str) -> Tool:
    if name in _BY_NAME:
        from turnrail.tools import builtins

        made: Tool = getattr(builtins, name)()
        return made
    if name in _NEEDS:
        raise ConfigError(f"The built-in tool {name!r} needs configuration: {_NEEDS[name]}.")
    known = get_close_matches(name, [*_BY_NAME, *_NEEDS], n=1) or _BY_NAME
    raise ConfigError(f"No built-in tool is called {name!r}; give a function, or try {', '.join(known)}.")


def _refuse_duplicates(names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ConfigError(
                f"Two tools are called {name!r}; rename one with tool(..., name=) or MCPServer(..., prefix=)."
            )
        seen.add(name)
