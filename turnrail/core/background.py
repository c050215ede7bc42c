"""The event loop behind the blocking API, and behind whatever must outlive a caller's own loop."""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from turnrail.core.errors import ConfigError

T = TypeVar("T")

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
    if threading.current_thread() is _running()[1]:
        work.close()
        raise ConfigError("A blocking Turnrail call inside an async tool would hang; await its async form.")
    future = submit(work)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        raise


async def bridge(work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on the background loop, from any loop."""
    return await asyncio.wrap_future(submit(work))
