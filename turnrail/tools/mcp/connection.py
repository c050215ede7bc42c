"""Keeping an MCP server available: started once, again after it dies, and stopped at the latest at exit."""

import asyncio
import atexit
import logging
import os
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from turnrail.core import background
from turnrail.tools.context import ToolError
from turnrail.tools.mcp.config import MCPServer
from turnrail.tools.threads import in_thread

if TYPE_CHECKING:
    from turnrail.tools.mcp.link import Link

logger = logging.getLogger("turnrail.mcp")


class Connection:
    """May be used from any loop. Its links live on the background loop."""

    def __init__(self, server: MCPServer) -> None:
        self.server = server
        self.link: Link | None = None
        self._alive: set[Link] = set()  # An ended link takes a moment to stop its process.
        self._pid = 0

    @property
    def problem(self) -> str | None:
        return self.link.problem if self.link else None

    async def start(self) -> None:
        await in_thread(import_module, "turnrail.tools.mcp.link")
        self._pid = os.getpid()
        atexit.register(self._stop_at_exit)
        if problem := (await background.bridge(self._connect())).problem:
            logger.warning("%s Its tools will try it again when they are called.", problem)

    async def stop(self) -> None:
        await background.bridge(self._shut())
        atexit.unregister(self._stop_at_exit)

    async def live(self) -> "Link":
        """A working link, made anew if the last one ended."""
        if self.link is None:
            raise ToolError(f"{self.server.label} is stopped; start the agent.")
        link = await background.bridge(self._connect())
        if link.problem:
            raise ToolError(link.problem, retryable=True)
        return link

    async def call(self, link: "Link", name: str, args: Mapping[str, Any]) -> Any:
        from turnrail.tools.mcp.link import SessionExpired

        try:
            return await background.bridge(link.call(name, dict(args)))
        except SessionExpired:
            return await background.bridge((await self.live()).call(name, dict(args)))

    async def _connect(self) -> "Link":
        from turnrail.tools.mcp.link import Link

        link = self.link
        if link is None or link.problem:
            link = self.link = Link(self.server)
            self._alive = {link, *(earlier for earlier in self._alive if not earlier.task.done())}
        await link.opened()
        return link

    async def _shut(self) -> None:
        self.link = None
        for link in self._alive:
            link.end("was stopped")
        if self._alive:
            await asyncio.wait([link.task for link in self._alive])

    def _stop_at_exit(self) -> None:
        if os.getpid() == self._pid:  # A forked child leaves its parent's servers alone.
            background.wait(self._shut())
