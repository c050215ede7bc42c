"""Replies written in advance."""

import inspect
import threading
from collections.abc import Sequence
from typing import Any

from turnrail.core.calls import Call
from turnrail.core.errors import ConfigError, Fault
from turnrail.core.ids import new_id
from turnrail.core.messages import Reply
from turnrail.core.states import Actor


def call(tool: str, /, **args: Any) -> Call:
    """A scripted tool call. It gets a new id each time it is played."""
    return Call(id="", tool=tool, args=args)


class Script:
    """Hands out replies in order, to any thread."""

    def __init__(self, replies: Sequence[Any], repeat: bool) -> None:
        self._replies = replies
        self._repeat = repeat
        self._played = 0
        self._lock = threading.Lock()

    @property
    def unused(self) -> tuple[Any, ...]:
        """The replies that no request has asked for yet."""
        return tuple(self._replies[self._played :])

    def assert_finished(self) -> None:
        """Fail unless there were exactly as many requests as replies."""
        if unused := self.unused:
            raise AssertionError(f"{len(unused)} scripted replies were never asked for, first {unused[0]!r}")
        if self._played > len(self._replies) and not self._repeat:
            raise AssertionError(f"{self._played} requests came for {len(self._replies)} scripted replies")

    async def _next(self, request: Any) -> Any:
        with self._lock:
            position = self._played
            self._played += 1
        count = len(self._replies)
        if position >= count and not (self._repeat and count):
            message = f"Request {position + 1} came, but the script has {count} replies; add one."
            return Fault("script_exhausted", message, Actor.LLM)
        entry = self._replies[position % count]
        if callable(entry):
            entry = entry(request)
        return await entry if inspect.isawaitable(entry) else entry


def as_reply(entry: Any) -> Reply:
    """The reply that text, a call or a list of them stands for."""
    if isinstance(entry, Reply):
        reply = entry
    else:
        parts = entry if isinstance(entry, list | tuple) else [entry]
        if not all(isinstance(part, str | Call) for part in parts):
            raise ConfigError(f"Cannot play {entry!r}; script text, call(...), a list of them or a Reply.")
        reply = Reply(
            text="".join(part for part in parts if isinstance(part, str)),
            calls=tuple(part for part in parts if isinstance(part, Call)),
        )
    if not reply.calls:
        return reply
    return reply.but(calls=tuple(each if each.id else each.but(id=new_id()) for each in reply.calls))


def pieces(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]
