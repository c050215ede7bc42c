"""The embedded model's life: download, start, serve, stop."""

import asyncio
import json
import os
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Literal

from turnrail.core import background
from turnrail.core.errors import ConfigError, Fault, ModelUnavailable
from turnrail.core.messages import Capabilities, Listener, ModelRequest, Reply
from turnrail.core.states import Actor
from turnrail.models.embedded.choosing import PROSE_GRAMMAR, Chooser
from turnrail.models.embedded.processes import Server, start_preparing
from turnrail.models.embedded.weights import Weights
from turnrail.models.encoding import encode_tool
from turnrail.models.failures import UNAVAILABLE
from turnrail.models.model import Model

_JUDGE_PARAMETERS = 7e9
# A CPU can take minutes over a full window before the first token, and requests wait for each other.
_SILENCE_SECONDS = 1800.0


class EmbeddedModel:
    """A `.gguf` file or a hub id, run by llama.cpp. Making one checks the name and loads nothing.

    `context_window` is capped at what the model was trained for. `max_tokens` limits each reply.
    """

    def __init__(
        self,
        name_or_path: str | os.PathLike[str] | None = None,
        *,
        context_window: int = 8192,
        max_tokens: int | None = None,
    ) -> None:
        if type(context_window) is not int or not 256 <= context_window <= 2**20:
            raise ConfigError(f"context_window must be from 256 to {2**20:,}, not {context_window!r}.")
        if max_tokens is not None and (type(max_tokens) is not int or max_tokens < 1):
            raise ConfigError(f"max_tokens must be a positive number, not {max_tokens!r}.")
        self._weights = Weights.named(name_or_path)
        self._known = self._weights.known
        self._window = context_window
        self._max_tokens = max_tokens or self._known.get("max_tokens")
        self.name = self._weights.path.name if self._weights.path else self._weights.name
        self._model = self._client(None, context_window)
        self._server: Server | None = None
        self._chooser: Chooser | None = None
        self._starting: asyncio.Task[Server] | None = None

    def __repr__(self) -> str:
        return f"EmbeddedModel({self._weights.name!r})"

    @property
    def capabilities(self) -> Capabilities:
        return self._model.capabilities.but(
            exact_tokens=True,
            passage_tokens=self._known.get("passage_tokens"),
            tools_apart="call_confidence" in self._known,
        )

    @property
    def secrets(self) -> tuple[str, ...]:
        return self._model.secrets

    @property
    def server(self) -> Server | None:
        """The running server, with its `url` and `key`."""
        return self._server

    def missing(self) -> Literal["weights", "runtime"] | None:
        if find_spec("xllamacpp") is None:
            return "runtime"
        return None if self._weights.file() else "weights"

    async def download(self) -> None:
        process = await asyncio.to_thread(start_preparing, self._weights.name)
        try:
            problem, _ = await asyncio.to_thread(process.communicate)
        finally:
            process.terminate()  # does nothing unless we were cancelled
        if process.returncode:
            died = (
                f"Preparing {self.name} ended with code {process.returncode}; check memory, then try again."
            )
            raise ModelUnavailable(problem.strip() or died)

    async def start(self) -> None:
        await self._serving()

    async def stop(self) -> None:
        await background.bridge(self._cancel_start())
        server, self._server = self._server, None
        await self._close_clients()
        if server:
            await asyncio.to_thread(server.stop)

    async def complete(self, request: ModelRequest, listener: Listener | None = None) -> Reply:
        try:
            await self._serving()
        except ModelUnavailable as problem:
            raise Fault(UNAVAILABLE, str(problem), Actor.LLM) from None
        prompt = request.prompt
        if prompt.continues and not self._model.capabilities.native_tools:
            # Asked to go on, a small model starts again. llama.cpp extends a last message of the assistant.
            request = replace(request, prompt=prompt.but(messages=prompt.messages[:-1]))
            return await self._model.complete(request, listener)
        return await (self._chooser or self._model).complete(request, listener)

    async def count_tokens(self, request: ModelRequest) -> int:
        body: dict[str, object] = {"messages": self._model.wire_messages(request)}
        if request.tools and self._model.capabilities.native_tools:
            body["tools"] = [json.loads(encode_tool(spec)) for spec in request.tools]
        try:
            counted = await (await self._serving()).ask("/v1/chat/completions/input_tokens", body)
        except ModelUnavailable as problem:
            raise Fault(UNAVAILABLE, str(problem), Actor.LLM) from None
        return int(counted["input_tokens"])

    async def _serving(self) -> Server:
        """The server, started now if it never was or has died."""
        server = self._server
        return server if server and server.alive else await background.bridge(self._start_once())

    async def _start_once(self) -> Server:
        # On the background loop, so that callers on any loop share one start.
        if self._server and self._server.alive:
            return self._server
        if self._starting is None or self._starting.done():
            self._starting = asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def _cancel_start(self) -> None:
        if self._starting:
            self._starting.cancel()
            await asyncio.gather(self._starting, return_exceptions=True)

    async def _start(self) -> Server:
        file = await asyncio.to_thread(self._weights.file)
        if file is None:
            raise ModelUnavailable(f"{self.name} is not downloaded; start the agent, which downloads it.")
        server = await asyncio.to_thread(Server, file, self._window)
        try:
            # The client's libraries take as long to import as the weights take to load.
            await asyncio.to_thread(import_module, "turnrail.models.endpoint")
            await asyncio.to_thread(server.wait_until_ready)
            properties, listed = await server.ask("/props"), await server.ask("/v1/models")
            template = properties["chat_template_caps"]
            model = self._client(
                server,
                min(self._window, properties["default_generation_settings"]["n_ctx"]),
                native_tools=template["supports_tools"] and template["supports_tool_calls"],
                can_judge=listed["data"][0]["meta"]["n_params"] >= _JUDGE_PARAMETERS,
            )
            await model.start()
        except BaseException:
            await asyncio.to_thread(server.stop)
            raise
        await self._close_clients()
        if threshold := self._known.get("call_confidence"):
            writer = self._client(server, model.capabilities.context_window, grammar=PROSE_GRAMMAR)
            self._chooser = Chooser(server, model, writer, threshold)
        self._model, self._server = model, server
        return server

    async def _close_clients(self) -> None:
        await self._model.stop()
        if self._chooser:
            await self._chooser.writer.stop()

    def _client(
        self,
        server: Server | None,
        window: int,
        *,
        native_tools: bool = False,
        can_judge: bool = False,
        **body: str,
    ) -> Model:
        """With no server, one that only says what the model can do. It is never called."""
        return Model(
            self.name,
            base_url=f"{server.url if server else 'http://127.0.0.1'}/v1",
            api_key=server.key if server else "unused",
            context_window=window,
            max_tokens=min(self._max_tokens or window // 4, window // 2),
            temperature=0,
            native_tools=native_tools,
            can_judge=can_judge,
            images=False,
            timeout=_SILENCE_SECONDS,
            extra_body=body,
            # llama.cpp drops a connection after a stream, which would fail the next request on it.
            headers={"Connection": "close"},
        )
