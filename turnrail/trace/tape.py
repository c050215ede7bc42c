"""The recorder of a running turn: its spans, what came from outside, and what it decided."""

import itertools
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from inspect import isawaitable
from types import TracebackType
from typing import Any, TypeVar

from pydantic_core import PydanticSerializationError, to_json
from typing_extensions import TypeForm

from turnrail.core.errors import Fault, StoreError, TurnrailError
from turnrail.core.recording import Span
from turnrail.core.states import Actor, SpanName, State
from turnrail.core.turn import TurnError

T = TypeVar("T")

Work = Callable[[], Awaitable[T] | T]

_open_span: ContextVar["RunningSpan | None"] = ContextVar("turnrail_span", default=None)


SpanWatcher = Callable[[Span, bool], None]
"""Given each span as it starts, and again, with True, as it ends."""


class RunningSpan:
    """Holds a plain dict in the shape of `Span`, since a turn makes many and reads none."""

    __slots__ = ("_outer", "_tape", "fields")

    def __init__(self, tape: "Tape", fields: dict[str, Any]) -> None:
        self._tape = tape
        self.fields = fields

    def __enter__(self) -> "RunningSpan":
        self._outer = outer = _open_span.get()
        _open_span.set(self)
        if outer and outer._tape is self._tape:
            self.fields["parent"] = outer.fields["id"]
        if self._tape.watcher:
            self._tape.watcher(Span(**self.fields), False)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        _open_span.set(self._outer)
        self.fields["end"] = time.time()
        if error:
            self.fields["error"] = str(error) or type(error).__name__
        if self._tape.watcher:
            self._tape.watcher(Span(**self.fields), True)

    def set(self, **attributes: Any) -> None:
        self.fields["attributes"].update(attributes)

    def log(self, name: str, /, **attributes: Any) -> None:
        self.fields.setdefault("events", []).append(
            {"name": name, "at": time.time(), "attributes": attributes}
        )

    def began(self, at: float) -> "RunningSpan":
        """Date the span back, for work that started before this tape did."""
        self.fields["start"] = at
        return self


class Tape:
    """Runs each piece of work and records its result. Replay hands in a tape that reads instead."""

    def __init__(self, watcher: SpanWatcher | None = None, first_span: int = 0) -> None:
        self.watcher = watcher
        self.step = 0
        self.state = State.PLAN_TURN
        self._span_ids = itertools.count(first_span)
        self._spans: list[dict[str, Any]] = []
        self._entries: list[bytes] = []
        self._counts: dict[str, int] = {}

    def enter(self, step: int, state: State) -> None:
        self.step, self.state = step, state

    def span(self, name: SpanName, actor: Actor = Actor.FSM, /, **attributes: Any) -> RunningSpan:
        now = time.time()
        fields = {
            "id": next(self._span_ids),
            "name": name,
            "actor": actor,
            "step": self.step,
            "state": self.state,
            "start": now,
            "end": now,
            "attributes": attributes,
        }
        self._spans.append(fields)
        return RunningSpan(self, fields)

    def key(self, kind: str, label: str = "") -> str:
        """The next key of this kind in this step. A label is never outside text, which masking changes."""
        stem = f"{self.step}/{kind}/{label}"
        self._counts[stem] = count = self._counts.get(stem, 0) + 1
        return f"{stem}#{count}"

    async def outside(self, key: str, shape: TypeForm[T], work: Work[T]) -> T:
        """Something that replay cannot work out: a reply, a result, the clock, a host's own decision."""
        return await self._record(key, False, work)

    async def decide(self, key: str, shape: TypeForm[T], work: Work[T]) -> T:
        """Our own decision, which replay works out again and compares."""
        return await self._record(key, True, work)

    def rare(self, kind: str, shape: type[T], value: T | None) -> T | None:
        """An outside event that is recorded only when it happens, at most once in a step."""
        if value is not None:
            self._add(f"{self.step}/{kind}/", value=value)
        return value

    async def _record(self, key: str, decision: bool, work: Work[T]) -> T:
        try:
            value = await perform(key, work)
            self._add(key, decision=decision, value=value)
        except Fault as fault:
            self._add(key, decision=decision, error=TurnError.of(fault))
            raise
        return value

    def _add(self, key: str, **fields: Any) -> None:
        """What cannot be stored stops here, before it is in the turn's state."""
        try:
            self._entries.append(to_json({"key": key, **fields}))
        except PydanticSerializationError as error:
            raise _failed(key, error) from error

    def drain(self) -> bytes:
        """Take what was recorded since the last time, as JSON."""
        spans = to_json(self._spans, serialize_unknown=True)
        json = b'{"entries":[%b],"spans":%b}' % (b",".join(self._entries), spans)
        self._entries = []
        # Spans that are open now will change, so they go into the next batch too.
        self._spans = []
        span = _open_span.get()
        while span and span._tape is self:
            self._spans.append(span.fields)
            span = span._outer
        return json


async def perform(key: str, work: Work[T]) -> T:
    """Do the work. Whatever goes wrong leaves as a `Fault` that names the work and the open span's actor."""
    try:
        value = work()
        return await value if isawaitable(value) else value
    except Fault:
        raise
    except StoreError as error:
        raise Fault("store_error", str(error)) from error
    except Exception as error:
        raise _failed(key, error) from error


def _failed(key: str, error: Exception) -> Fault:
    span = _open_span.get()
    return Fault(f"{key.split('/')[1]}_failed", describe(error), span.fields["actor"] if span else Actor.FSM)


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, TurnrailError) else f"{type(error).__name__}: {error}"
