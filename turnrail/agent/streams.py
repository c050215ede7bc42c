"""One piece of work that emits events, read as an iterator: async, or blocking."""

import asyncio
import queue
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any

from turnrail.agent.turn import Event
from turnrail.core.background import running

Sink = Callable[[Event], None]
Source = Callable[[Sink], Coroutine[Any, Any, object]]


async def aevents(source: Source) -> AsyncGenerator[Event, None]:
    """Closing the iterator early cancels the work, and waits until it has wound down."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    task = asyncio.create_task(source(events.put_nowait))
    task.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        task.result()
    finally:
        if task.cancel():
            await asyncio.wait([task])


def events(source: Source) -> Generator[Event, None, None]:
    events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
    with running(source(events.put)) as future:
        future.add_done_callback(lambda _: events.put(None))
        while event := events.get():
            yield event
        future.result()
