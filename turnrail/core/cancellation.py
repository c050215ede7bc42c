"""Stopping a turn from any thread."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from turnrail.core.errors import CANCELLED, Fault

T = TypeVar("T")


def cancelled() -> Fault:
    return Fault(CANCELLED, "The turn was cancelled.")


class Cancellation:
    """Set once. Async work under `guard` is interrupted; blocking work polls `is_set` or calls `wait`."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._guarded: dict[asyncio.Timeout, asyncio.AbstractEventLoop] = {}

    def is_set(self) -> bool:
        return self._event.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        return self._event.wait(timeout)

    def set(self) -> None:
        self._event.set()
        for scope, loop in self._guarded.copy().items():
            loop.call_soon_threadsafe(self._interrupt, scope)

    def _interrupt(self, scope: asyncio.Timeout) -> None:
        if scope in self._guarded and not scope.expired():
            scope.reschedule(0)

    async def guard(self, work: Callable[..., Awaitable[T]], *args: Any) -> T:
        """Await `work(*args)`, or raise the `cancelled` fault as soon as this is set."""
        # A timeout with no deadline interrupts the current task, which saves a task per call.
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._guarded[scope] = asyncio.get_running_loop()
                try:
                    if self.is_set():
                        raise cancelled()
                    return await work(*args)
                finally:
                    del self._guarded[scope]
        except TimeoutError:
            if scope.expired():
                raise cancelled() from None
            raise
