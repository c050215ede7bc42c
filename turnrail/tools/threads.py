"""Blocking work that may never end."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from turnrail.tools.context import ToolError

T = TypeVar("T")


async def in_thread(work: Callable[..., T], *args: Any) -> T:
    """Await `work(*args)` on a thread of its own.

    Not a pool: hung tools would fill it, and the interpreter waits for a pool's threads at exit.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(work(*args))
        except StopIteration:  # An asyncio future refuses to carry this one.
            outcome.set_exception(RuntimeError("StopIteration"))
        except BaseException as error:
            outcome.set_exception(error)

    context = contextvars.copy_context()
    try:
        threading.Thread(target=context.run, args=(run,), name="turnrail-tool", daemon=True).start()
    except RuntimeError as error:
        raise ToolError(f"The tool could not start: {error}.") from None
    return await asyncio.wrap_future(outcome)
