"""HTTP to an OpenAI-compatible server."""

import asyncio
import urllib.request
from typing import Any

import aiohttp
import httpx2
import orjson
from yarl import URL

from turnrail.models.address import Address, is_loopback
from turnrail.models.connections import Connections
from turnrail.models.events import EventParser
from turnrail.models.failures import (
    NOT_FOUND,
    STREAM_BROKEN,
    TIMED_OUT,
    UNAUTHORIZED,
    UNAVAILABLE,
    Failure,
    from_exception,
)
from turnrail.models.reader import ReplyReader
from turnrail.models.sdk import build_chat

_HEALTH_SECONDS = 10
_CLOSING_SECONDS = 0.25
_MAX_DOCUMENT_BYTES = 8 << 20
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")
_REST_SHARE = 0.1
_MIN_REST = 0.001
_MAX_REST = 0.05


class Endpoint:
    """Building one imports the SDK and reads certificates, so it is done off the loop."""

    def __init__(self, name: str, address: Address, timeout: float) -> None:
        self.chat = build_chat(name, address)
        self._name = name
        self._address = address
        self._timeout = timeout
        scheme = address.url.partition(":")[0]
        direct = is_loopback(address.host) or urllib.request.proxy_bypass(address.host)
        self._proxy = None if direct else urllib.request.getproxies().get(scheme)
        self._connections = Connections(httpx2.create_ssl_context() if scheme == "https" else None)
        self._fixed_target: tuple[URL, dict[str, str]] | None = None

    async def close(self) -> None:
        await self._connections.close()

    async def check(self) -> int | None:
        """Raises unless the server answers and takes the key. Returns the model's window, if it is listed."""
        await self._completions()
        url, headers = await self._target("/models")
        if self._address.api_version:
            url = url.with_path(
                url.path.partition("/deployments/")[0].removesuffix("/models") + "/models", keep_query=True
            )
        listed = await self._list_models(url, headers)
        if listed is None and not self._address.is_azure and "/v1" not in url.path:
            versioned = url.with_path(url.path.removesuffix("/models") + "/v1/models", keep_query=True)
            if await self._list_models(versioned, headers) is not None:
                raise Failure(NOT_FOUND, f"its API is at {self._address.url}/v1")
        entry = next(
            (each for each in listed or () if isinstance(each, dict) and each.get("id") == self._name), {}
        )
        return next(
            (size for key in _WINDOW_FIELDS if type(size := entry.get(key)) is int and size > 0), None
        )

    async def stream(self, body: bytes, reader: ReplyReader) -> None:
        try:
            await self._post(body, reader)
        except Failure as failure:
            # llama.cpp closes a kept-alive connection after a stream. That is no outage to wait out.
            if failure.code != UNAVAILABLE or not _was_stale(failure.__cause__):
                raise
            await self._post(body, reader)

    async def _post(self, body: bytes, reader: ReplyReader) -> None:
        url, headers = await self._completions()
        session = await self._connections.session()
        parser = EventParser(reader)
        answered = False
        try:
            async with (
                asyncio.timeout(self._timeout) as silence,
                session.post(
                    url, data=body, headers=headers, proxy=self._proxy, allow_redirects=False
                ) as response,
            ):
                if response.status != 200:
                    raise self._refusal(response, await _document(response))
                answered = True
                await self._read(response, parser, silence)
        except (OSError, aiohttp.ClientError) as error:
            # Only the count of tokens comes after the finish reason.
            if not (parser.done or reader.finish_reason):
                raise _lost(error, answered, self._timeout) from error
        parser.finish()

    async def _read(
        self, response: aiohttp.ClientResponse, parser: EventParser, silence: asyncio.Timeout
    ) -> None:
        content, clock = response.content, asyncio.get_running_loop().time
        began, armed = 0.0, clock()
        while data := await content.readany():
            alive = parser.feed(data)
            if content.at_eof():
                return
            now = clock()
            if parser.done:
                # The end of the body frees the connection for reuse, but is not worth a long wait.
                silence.reschedule(min(now + _CLOSING_SECONDS, silence.when() or now))
            elif alive:
                if now - armed > self._timeout / 50:
                    silence.reschedule(now + self._timeout)
                    armed = now
                if began and not parser.finishing:
                    await _rest(response, now - began, parser.events)
                elif parser.began:
                    began = now

    async def _completions(self) -> tuple[URL, dict[str, str]]:
        target = self._fixed_target or await self._target("/chat/completions")
        if not callable(self._address.key):
            self._fixed_target = target
        return target

    async def _target(self, path: str) -> tuple[URL, dict[str, str]]:
        try:
            # The SDK reads files on its first request, and a key provider may call out for a token.
            url, headers = await asyncio.to_thread(lambda: asyncio.run(self.chat.target(self._address, path)))
        except Exception as error:
            raise Failure(UNAUTHORIZED, f"its key could not be made: {error!r}") from error
        return URL(url, encoded=True), headers

    async def _list_models(self, url: URL, headers: dict[str, str]) -> list[Any] | None:
        session = await self._connections.session()
        seconds = min(_HEALTH_SECONDS, self._timeout)
        try:
            async with (
                asyncio.timeout(seconds),
                session.get(url, headers=headers, proxy=self._proxy, allow_redirects=False) as response,
            ):
                body = await _document(response)
        except (OSError, aiohttp.ClientError) as error:
            raise _lost(error, False, seconds) from error
        if response.status != 200:
            failure = self._refusal(response, body)
            # A key that may chat but not list models is refused for its scope or permissions.
            if failure.code == UNAUTHORIZED and response.status != 403 and "scope" not in failure.said:
                raise failure
            return None
        try:
            return list(orjson.loads(body)["data"])
        except (ValueError, TypeError, KeyError):
            return None

    def _refusal(self, response: aiohttp.ClientResponse, body: bytes) -> Failure:
        error = self.chat.error(self._address.url, response.status, response.headers, body)
        failure = from_exception(error)
        failure.__cause__ = error
        return failure


async def _rest(response: aiohttp.ClientResponse, elapsed: float, events: int) -> None:
    """Let events gather in the socket, because waking for each costs far more than parsing it.

    The rest is a share of the reply's time so far, which bounds how much later the reply ends.
    """
    rest = min(max(elapsed * _REST_SHARE, _MIN_REST), _MAX_REST)
    transport = response.connection and response.connection.transport
    if transport and rest * events > 2 * elapsed:
        transport.pause_reading()
        await asyncio.sleep(rest)
        transport.resume_reading()


async def _document(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    while len(body) < _MAX_DOCUMENT_BYTES and (data := await response.content.readany()):
        body += data
    return bytes(body)


def _was_stale(error: BaseException | None) -> bool:
    closed = aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | aiohttp.ClientConnectionResetError
    return isinstance(error, closed) and not isinstance(error, aiohttp.ClientConnectorError)


def _lost(error: Exception, answered: bool, seconds: float) -> Failure:
    if isinstance(error, TimeoutError):
        return Failure(TIMED_OUT, f"it sent nothing for {seconds:g} s")
    if answered:
        return Failure(STREAM_BROKEN, "the connection closed before the reply ended")
    return Failure(
        UNAVAILABLE, str(getattr(error, "os_error", None) or getattr(error, "message", None) or error)
    )
