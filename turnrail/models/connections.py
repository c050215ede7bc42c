"""Kept-alive connections to one server, from any number of event loops."""

import asyncio
import ssl
import weakref
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import aiohttp

_IDLE_SECONDS = 30
_READ_BUFFER = 1 << 18

Sessions = dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, AsyncGenerator[None, None]]]


class _Connector(aiohttp.TCPConnector):
    def __del__(self, *_: Any) -> None:
        """Stay quiet at exit, when no loop is left to close sockets that the system closes anyway."""


class Connections:
    """One aiohttp session for each loop. It closes with its loop, with `close`, or with this object."""

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._tls = tls
        self._sessions: Sessions = {}
        weakref.finalize(self, _release, self._sessions)

    async def session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if held := self._sessions.get(loop):
            return held[0]
        for ended in [each for each in list(self._sessions) if each.is_closed()]:
            if held := self._sessions.pop(ended, None):
                held[0].detach()
        connector = _Connector(limit=0, ssl=self._tls or True, keepalive_timeout=_IDLE_SECONDS)
        session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=_READ_BUFFER,
        )
        keeper = _keep(session, connector)
        self._sessions[loop] = session, keeper
        await anext(keeper)
        return session

    async def close(self) -> None:
        held = self._sessions.pop(asyncio.get_running_loop(), None)
        _release(self._sessions)
        if held:
            await held[1].aclose()


async def _keep(
    session: aiohttp.ClientSession, connector: aiohttp.BaseConnector
) -> AsyncGenerator[None, None]:
    """A loop closes its suspended generators when it ends, which is the only hook that asyncio offers."""
    try:
        yield
    finally:
        session.detach()
        await connector.close()


def _release(sessions: Sessions) -> None:
    # Dropping a keeper makes its own loop close it.
    with suppress(KeyError):
        while True:
            sessions.popitem()[1][0].detach()
