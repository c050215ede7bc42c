"""Telling the host what a turn does, as it happens."""

import asyncio
import inspect
import json
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import cache, lru_cache, partial
from typing import Any, Literal

from turnrail.core import background
from turnrail.core.errors import ConfigError
from turnrail.core.record import Record
from turnrail.core.recording import Recording, Span
from turnrail.core.redaction import Redactor, capped
from turnrail.core.states import Outcome
from turnrail.trace.report import TraceReport, build_report

_log = logging.getLogger("turnrail")


class TraceEvent(Record):
    schema_name: Literal["turnrail.trace_event.v1"] = "turnrail.trace_event.v1"
    type: Literal["span_started", "span_ended", "turn_ended"]
    turn: str
    session: str
    span: Span | None = None
    outcome: Outcome | None = None

    @property
    def report(self) -> TraceReport | None:
        """With `turn_ended`, the whole trace. It is built when first read."""
        return self.memo["report"]() if "report" in self.memo else None


Observer = Callable[[TraceEvent], Awaitable[object] | None]
"""A function is called in place, so it should return quickly. An async one runs on the background loop."""


class Observers:
    """Redacts each event and hands it round. An observer that fails is logged once, and the turn goes on."""

    def __init__(self, observers: Iterable[Observer], secrets: Iterable[str] = ()) -> None:
        self._observers = tuple(observers) if isinstance(observers, Iterable) else (observers,)
        self._secrets = tuple(secrets)
        self._failed: set[int] = set()
        # A turn has dozens of events, and most of them say what one of an earlier turn did.
        self._masked = lru_cache(256)(self._mask)
        for observer in self._observers:
            if not callable(observer):
                raise ConfigError(f"observers= takes functions of one event, not {type(observer).__name__}.")

    def __bool__(self) -> bool:
        return bool(self._observers)

    def span_started(self, turn_id: str, session: str, span: Span) -> None:
        self._span_event("span_started", turn_id, session, span)

    def span_ended(self, turn_id: str, session: str, span: Span) -> None:
        self._span_event("span_ended", turn_id, session, span)

    def turn_ended(self, recording: Recording) -> None:
        turn, redactor = recording.turn, Redactor(self._secrets)
        session = capped(redactor.text(turn.request.session))
        event = TraceEvent(type="turn_ended", turn=turn.id, session=session, outcome=turn.outcome)
        event.memo["report"] = cache(partial(build_report, recording, redactor))
        self._deliver(event)

    def _span_event(
        self, type: Literal["span_started", "span_ended"], turn_id: str, session: str, span: Span
    ) -> None:
        outside = span.model_dump_json(include={"attributes", "events", "error"}, exclude_defaults=True)
        masked = Span.model_validate(vars(span) | self._masked(outside))
        session = self._masked(json.dumps(session))
        self._deliver(TraceEvent(type=type, turn=turn_id, session=session, span=masked))

    def _mask(self, json_text: str) -> Any:
        return capped(Redactor(self._secrets).value(json.loads(json_text)))

    def _deliver(self, event: TraceEvent) -> None:
        for observer in self._observers:
            try:
                result = observer(event)
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                self._report(observer, error)
            else:
                if inspect.isawaitable(result):
                    background.submit(self._finish(observer, result))

    async def _finish(self, observer: Observer, work: Awaitable[object]) -> None:
        try:
            await work
        except (Exception, SystemExit) as error:
            self._report(observer, error)

    def _report(self, observer: Observer, error: BaseException) -> None:
        if id(observer) not in self._failed:
            self._failed.add(id(observer))
            name = getattr(observer, "__qualname__", type(observer).__name__)
            problem = capped(Redactor(self._secrets).text(f"{type(error).__name__}: {error}"))
            _log.warning("The observer %s failed, and later failures will not be logged. %s", name, problem)
