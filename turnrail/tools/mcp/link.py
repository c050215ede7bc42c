"""One session with an MCP server, from its start to its end. Importing this loads the SDK."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import CallToolResult
from mcp_types import Tool as Listed

from turnrail.core.errors import one_line
from turnrail.core.redaction import Redactor
from turnrail.tools.context import OutcomeUnknown, ToolError
from turnrail.tools.mcp.config import MCPServer
from turnrail.tools.threads import in_thread

logger = logging.getLogger("turnrail.mcp")

# Waited out only if a process that the server started still holds its stderr.
_LAST_WORDS_SECONDS = 2


class SessionExpired(ToolError):
    """The server forgot the session, and so did not run the call."""


class Link:
    """The SDK must be entered and left by one task, so a task of its own holds the client."""

    def __init__(self, server: MCPServer) -> None:
        self.server = server
        self.listed: dict[str, Listed] = {}
        self.problem: str | None = None
        self._client: Client | None = None
        self._stderr: deque[bytes] = deque(maxlen=2)
        self._stderr_ended = threading.Event()
        self._refusal = ""
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self.task = asyncio.create_task(self._hold())

    async def opened(self) -> None:
        """Wait until the server has listed its tools, or has failed to."""
        await self._settled.wait()

    def end(self, cause: str) -> None:
        """Shut the session down. The first cause is the one on record."""
        if self.problem is None:
            redactor = Redactor(self.server.secrets)
            said = redactor.text(b"".join(self._stderr).decode(errors="replace")).strip().splitlines()
            last = f" Its last words: {said[-1][:300]}" if said else ""
            self.problem = f"{self.server.label} {redactor.text(cause).rstrip('.')}.{last}"
        self._settled.set()
        self._scope.cancel()

    async def call(self, name: str, args: dict[str, Any]) -> CallToolResult:
        if self.problem or self._client is None:
            raise ToolError(self.problem or f"{self.server.label} has not started.", retryable=True)
        try:
            # The caller checks the result, so that it can say that the tool did run.
            return await self._client.call_tool(name, args)
        except SessionNotFoundError:
            self.end("forgot its session")
            raise SessionExpired(str(self.problem)) from None
        except ConnectionClosedError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                self.end(f"cannot be reached ({_cause(error.__cause__)})")
                raise ToolError(str(self.problem), retryable=True) from None
            raise OutcomeUnknown(self.problem or f"{self.server.label} hung up during the call.") from None
        except MCPError as error:
            # Unknown method and bad parameters are refusals. After any other error, the tool may have run.
            failure = ToolError if error.code in (-32601, -32602) else OutcomeUnknown
            raise failure(f"{self.server.label} answered with an error: {self._refusal}{error}") from None

    async def _hold(self) -> None:
        seconds = self.server.start_timeout
        overdue = f"did not start within {seconds:g} s; check its command or URL, or raise start_timeout"
        timer = asyncio.get_running_loop().call_later(seconds, self.end, overdue)
        transport = self._http() if self.server.url else self._stdio()
        try:
            with self._scope:
                async with Client(transport, cache=None, validate_tool_results=False) as client:
                    await self._list(client)
                    timer.cancel()
                    self._client = client
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as error:
            self.end(f"{'failed' if self._client else 'did not start'} ({self._refusal}{_cause(error)})")
        finally:
            timer.cancel()
            self.end("was stopped")

    async def _list(self, client: Client) -> None:
        cursor: str | None = None
        seen: set[str | None] = set()
        while cursor not in seen:
            seen.add(cursor)
            page = await client.list_tools(cursor=cursor)
            self.listed.update((each.name, each) for each in page.tools)
            cursor = page.next_cursor or None

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        # Each call has its own timeout, and a stream may stay quiet for long.
        timeout = httpx2.Timeout(self.server.start_timeout, read=None)
        http = await asyncio.to_thread(httpx2.AsyncClient, headers=dict(self.server.headers), timeout=timeout)
        http.event_hooks["response"].append(self._note_status)
        url = str(self.server.url)
        async with (
            http,
            streamable_http_client(url, http_client=http, keep_open_on_network_error=True) as streams,
        ):
            yield streams

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors leave the status out, and it tells a wrong key from a wrong URL."""
        if response.request.method == "POST":
            self._refusal = f"HTTP {response.status_code}: " if response.is_error else ""

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        server = self.server
        parameters = StdioServerParameters(
            command=os.fspath(server.command or ""),
            args=list(map(str, server.args)),
            env=dict(server.env),
            cwd=os.fspath(server.cwd) if server.cwd else None,
        )
        reading, writing = os.pipe()
        threading.Thread(target=self._read_stderr, args=(reading,), daemon=True).start()
        with open(writing, "w") as errlog:
            async with (
                stdio_client(parameters, errlog) as (incoming, outgoing),
                anyio.create_task_group() as group,
            ):
                errlog.close()  # The pipe now ends when the server does.
                relay, relayed = anyio.create_memory_object_stream[Any]()
                group.start_soon(self._relay, incoming, relay)
                with relayed:
                    yield relayed, outgoing
                group.cancel_scope.cancel()

    async def _relay(self, incoming: Any, relay: Any) -> None:
        """Notice an exit between calls, so that the next call restarts the server and is in no doubt."""
        with relay, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in incoming:
                await relay.send(message)
            await in_thread(self._stderr_ended.wait, _LAST_WORDS_SECONDS)
            self.end("exited" if self._client else "exited at start")

    def _read_stderr(self, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe:
            while chunk := pipe.read(4096):
                self._stderr.append(chunk)
                if logger.isEnabledFor(logging.DEBUG):
                    text = Redactor(self.server.secrets).text(chunk.decode(errors="replace"))
                    logger.debug("%s: %s", self.server.label, text.rstrip())
        self._stderr_ended.set()


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return one_line(error)
