"""An OpenAI-compatible server on loopback that plays a script."""

import asyncio
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import orjson

from turnrail.core.errors import CONTEXT_OVERFLOW, ConfigError, Fault
from turnrail.core.tokens import estimate_tokens
from turnrail.models.model import Model
from turnrail.testing import wire
from turnrail.testing.script import Script, as_reply

if TYPE_CHECKING:
    from aiohttp import web

_MAX_REQUEST_BYTES = 256 << 20


class ScriptedServer(Script):
    """Serves its replies in order at `url`, inside a `with` block, from a thread of its own.

    A reply is what `ScriptedModel` takes, or `Raw(...)` or `sse(...)` for exact bytes. A function gets the
    request's JSON body. Like a strict provider, the server refuses a call with no result, a key other than
    `api_key`, and a prompt above `context_window`. Bodies are kept in `requests`, beside
    `headers` and `paths`, unless `record` is off. `models` replaces the answer to `GET /models`.
    `side_calls` is as for `ScriptedModel`.
    """

    def __init__(
        self,
        *replies: Any,
        chunk_size: int = 16,
        delay: float = 0,
        repeat: bool = False,
        side_calls: bool | Mapping[str, Any] = False,
        api_key: str | None = None,
        context_window: int | None = None,
        models: wire.Raw | None = None,
        record: bool = True,
    ) -> None:
        super().__init__(replies, repeat, side_calls)
        self.requests: list[dict[str, Any]] = []
        self.headers: list[dict[str, str]] = []
        self.paths: list[str] = []
        self._chunk_size = chunk_size
        self._delay = delay
        self._api_key = api_key
        self._window = context_window
        self._models = models or wire.Raw({"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        self._record = record
        self._port: int | None = None
        self._crash: Exception | None = None

    @property
    def url(self) -> str:
        if self._port is None:
            raise ConfigError("The scripted server has not started; use it in a `with` block.")
        return f"http://127.0.0.1:{self._port}/v1"

    def model(self, **options: Any) -> Model:
        """A `Model` that talks to this server. It does not judge claims unless `can_judge=True`."""
        defaults: dict[str, Any] = {"base_url": self.url, "api_key": self._api_key, "can_judge": False}
        return Model("scripted", **defaults | options)

    def __enter__(self) -> Self:
        listening: Future[int] = Future()
        self._closing: Future[None] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listening)], daemon=True)
        self._thread.start()
        self._port = listening.result()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closing.set_result(None)
        self._thread.join()
        if error and (advice := self._advice()):
            error.add_note(advice)
        if self._crash:
            raise self._crash

    async def _serve(self, listening: Future[int]) -> None:
        from aiohttp import web

        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        try:
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        except OSError as error:
            listening.set_exception(error)
            return
        listening.set_result(runner.addresses[0][1])
        await asyncio.wrap_future(self._closing)
        await runner.cleanup()

    async def _handle(self, request: "web.BaseRequest") -> "web.StreamResponse":
        try:
            answer = await self._answer(request)
        except ConnectionError:
            raise
        except Exception as error:
            # A failed assertion in a scripted function belongs to the test, which is on another thread.
            self._crash = self._crash or error
            answer = wire.error(400, f"The script raised {error!r}", "script_failed")
        return _plain(answer) if isinstance(answer, wire.Raw) else await _stream(request, answer)

    async def _answer(self, request: "web.BaseRequest") -> wire.Raw | wire.Events:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        key = request.headers.get("api-key") or bearer
        if self._api_key is not None and key != self._api_key:
            return wire.error(401, "Incorrect API key provided.", "invalid_api_key")
        route = request.path if request.path.startswith(("/v1/", "/openai/")) else ""
        if route.endswith("/models"):
            return self._models
        if request.method != "POST" or not route.endswith("/chat/completions"):
            return wire.error(404, f"Unknown request URL: {request.method} {request.path}", "unknown_url")
        raw = await request.clone(client_max_size=_MAX_REQUEST_BYTES).read()
        body = orjson.loads(raw)
        if self._record:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in request.headers.items()})
            self.paths.append(request.path_qs)
        if problem := wire.pairing_problem(body["messages"]):
            return wire.error(400, problem, "invalid_messages")
        return await self._play(body, estimate_tokens(raw.decode()))

    async def _play(self, body: dict[str, Any], tokens: int) -> wire.Raw | wire.Events:
        if self._window and tokens > self._window:
            return _overflow(self._window, tokens)
        entry = await self._next(body, wire.purpose_of(body))
        if isinstance(entry, wire.Raw | wire.Events):
            return entry
        if isinstance(entry, Fault):
            if entry.partial:
                return wire.sse(wire.chunk(content=entry.partial))
            if entry.code == CONTEXT_OVERFLOW:
                return _overflow(entry.window, tokens)
            return wire.error(400, entry.message, entry.code)
        if body.get("stream"):
            return wire.streamed(as_reply(entry), tokens, self._chunk_size, self._delay)
        return wire.whole(as_reply(entry), tokens)


def _overflow(window: int | None, tokens: int) -> wire.Raw:
    limit = f"This model's maximum context length is {window} tokens. " if window else ""
    return wire.error(400, f"{limit}Your messages resulted in {tokens} tokens.", "context_length_exceeded")


def _plain(raw: wire.Raw) -> "web.Response":
    from aiohttp import web

    if isinstance(raw.body, bytes | str):
        body, kind = raw.body.encode() if isinstance(raw.body, str) else raw.body, "text/plain"
    else:
        body, kind = orjson.dumps(raw.body), "application/json"
    headers = {"content-type": kind} | {name.lower(): value for name, value in raw.headers.items()}
    return web.Response(body=body, status=raw.status, headers=headers)


async def _stream(request: "web.BaseRequest", events: wire.Events) -> "web.StreamResponse":
    from aiohttp import web

    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    with suppress(ConnectionResetError):  # A client that was cancelled or killed hangs up.
        await response.prepare(request)
        ready: list[bytes] = []
        for step in events.steps:
            if isinstance(step, bytes):
                ready.append(step)
            else:
                await response.write(b"".join(ready))
                ready.clear()
                await asyncio.sleep(step)
        if events.drop and request.transport:
            await response.write(b"".join(ready))
            request.transport.close()
        else:
            await response.write_eof(b"".join(ready))
    return response
