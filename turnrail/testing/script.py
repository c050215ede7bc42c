"""Replies written in advance."""

import inspect
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from turnrail.core.calls import Call
from turnrail.core.errors import ConfigError, Fault
from turnrail.core.ids import new_id
from turnrail.core.messages import Reply
from turnrail.core.states import Actor

_NOTHING_TO_ADD: dict[str, Any] = {"claim_extraction": {"claims": []}, "query_rewrite": {"keywords": ""}}
_SIDE_CALLS = (*_NOTHING_TO_ADD, "claim_verdict", "routing_plan", "eval_judge")


def call(tool: str, /, **args: Any) -> Call:
    """A scripted tool call. It gets a new id each time it is played."""
    return Call(id="", tool=tool, args=args)


class Script:
    """Hands out replies in order, to any thread."""

    def __init__(self, replies: Sequence[Any], repeat: bool, side_calls: bool | Mapping[str, Any]) -> None:
        own = side_calls if isinstance(side_calls, Mapping) else {}
        if unknown := own.keys() - _SIDE_CALLS:
            raise ConfigError(f"There is no side call {min(unknown)!r}; use {', '.join(_SIDE_CALLS)}.")
        self._aside = {} if side_calls is False else {**_NOTHING_TO_ADD, **own}
        self._took_replies: set[str] = set()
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
            came = f"{self._played} requests came for {len(self._replies)} scripted replies."
            raise AssertionError(f"{came} {self._advice()}".rstrip())

    def _advice(self) -> str:
        """The usual reason why a script is out of step."""
        with self._lock:
            names = sorted(self._took_replies)
        if not names:
            return ""
        option = "True" if _NOTHING_TO_ADD.keys() >= set(names) else "{name: reply}"
        return f"Side calls ({', '.join(names)}) took replies; side_calls={option} answers them apart."

    async def _next(self, request: Any, purpose: str) -> Any:
        entry = self._aside[purpose] if purpose in self._aside else self._take(purpose)
        if callable(entry):
            entry = entry(request)
        return await entry if inspect.isawaitable(entry) else entry

    def _take(self, purpose: str) -> Any:
        with self._lock:
            position = self._played
            self._played += 1
            if purpose in _SIDE_CALLS:
                self._took_replies.add(purpose)
        count = len(self._replies)
        if position >= count and not (self._repeat and count):
            message = f"Request {position + 1} came, but the script has {count} replies; add one."
            return Fault("script_exhausted", f"{message} {self._advice()}".rstrip(), Actor.LLM)
        return self._replies[position % count]


def as_reply(entry: Any) -> Reply:
    """The reply that text, a dict, a call or a list of text and calls stands for."""
    if isinstance(entry, Reply):
        reply = entry
    elif isinstance(entry, dict):
        reply = Reply(text=orjson.dumps(entry).decode())
    else:
        parts = entry if isinstance(entry, list | tuple) else [entry]
        if not all(isinstance(part, str | Call) for part in parts):
            raise ConfigError(
                f"Cannot play {entry!r}; script text, call(...), a list of them, a dict or a Reply."
            )
        reply = Reply(
            text="".join(part for part in parts if isinstance(part, str)),
            calls=tuple(part for part in parts if isinstance(part, Call)),
        )
    if not reply.calls:
        return reply
    return reply.but(calls=tuple(each if each.id else each.but(id=new_id()) for each in reply.calls))


def pieces(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]
