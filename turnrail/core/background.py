"""The event loop behind the blocking API, and behind whatever must outlive a caller's own loop."""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from turnrail.core.errors import ConfigError

T = TypeVar("T")

_WIND_DOWN_SECONDS = 5
_lock = threading.Lock()
_loops: dict[int, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}


def _running() -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    # Keyed by process, because a forked child inherits the loop but not its thread.
    with _lock:
        if os.getpid() not in _loops:
            if sys.platform == "win32":
                loop = asyncio.new_event_loop()
            else:
                import uvloop

                loop = uvloop.new_event_loop()
            thread = threading.Thread(target=loop.run_forever, name="turnrail", daemon=True)
            thread.start()
            _loops[os.getpid()] = loop, thread
        return _loops[os.getpid()]


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start `work` on the background loop."""
    return asyncio.run_coroutine_threadsafe(work, _running()[0])


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on the background loop and block until it ends. Ctrl-C cancels it."""
    with running(work) as future:
        return future.result()


@contextmanager
def running(work: Coroutine[Any, Any, T]) -> Iterator[Future[T]]:
    """Run `work` on the background loop during the block. Leaving cancels it and lets it wind down."""
    if threading.current_thread() is _running()[1]:
        work.close()
        raise ConfigError("A blocking Turnrail call inside an async tool would hang; await its async form.")
    busy, owner = threading.Lock(), threading.current_thread()

    async def tracked() -> T:
        if not busy.acquire(blocking=False):
            work.close()
            raise asyncio.CancelledError
        try:
            return await work
        finally:
            busy.release()

    future = submit(tracked())
    try:
        yield future
    finally:
        # The collector can end a dropped stream on any thread, even one that the work is waiting for.
        if future.cancel() and threading.current_thread() is owner and not sys.is_finalizing():
            busy.acquire(timeout=_WIND_DOWN_SECONDS)


async def bridge(work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on the background loop, from any loop."""
    return await asyncio.wrap_future(submit(work))


def apart(work: Coroutine[Any, Any, T]) -> T:
    """Run CPU-heavy `work` on a loop of its own and block, so that it stalls no turn."""
    with ThreadPoolExecutor(1, "turnrail-apart") as thread:
        return thread.submit(asyncio.run, work).result()
