"""What a turn leaves behind: spans for people to read, and entries for replay."""

from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from turnrail.core.record import Record
from turnrail.core.session import Session
from turnrail.core.setup import Setup
from turnrail.core.states import Actor, SpanName, State, Trigger
from turnrail.core.turn import TurnError, TurnState


class LogEvent(Record):
    name: str
    at: float
    attributes: dict[str, Any] = {}


class Span(Record):
    id: int
    parent: int | None = None
    name: SpanName
    actor: Actor
    step: int
    """The index into the turn's steps."""
    state: State
    trigger: Trigger | None = None
    """The trigger that its step ended with."""
    start: float
    """Seconds since the epoch."""
    end: float
    attributes: dict[str, Any] = {}
    events: tuple[LogEvent, ...] = ()
    error: str | None = None


class OpenSpan(Protocol):
    def set(self, **attributes: Any) -> None: ...

    def log(self, name: str, /, **attributes: Any) -> None: ...


class Spans(Protocol):
    def __call__(
        self, name: SpanName, actor: Actor = Actor.FSM, /, **attributes: Any
    ) -> AbstractContextManager[OpenSpan]: ...


class Entry(Record):
    """Something that came from outside, or a decision that replay works out again and compares.

    A model call is a `prompt` decision (a `Prompt`) and a `reply` (a `Reply`) whose keys end alike. Its
    `call_model` span names the reply's key in the attribute `entry`.
    """

    key: str
    """`step/kind/label`, unique in the turn."""
    decision: bool = False
    value: Any = None
    error: TurnError | None = None

    @property
    def step(self) -> int:
        return int(self.key.split("/", 1)[0])

    @property
    def kind(self) -> str:
        return self.key.split("/", 2)[1]


class Recording(Record):
    """One turn, whole and unredacted."""

    schema_name: Literal["turnrail.recording.v1"] = "turnrail.recording.v1"
    turn: TurnState
    """As it ended or paused."""
    session: Session
    """As it was before the turn."""
    setups: dict[int, Setup]
    """By the step from which each held. An agent can change while its turn is paused."""
    entries: tuple[Entry, ...] = ()
    spans: tuple[Span, ...] = ()

    @property
    def origin(self) -> TurnState:
        """The state that the turn began in. A fork begins midway."""
        if forked := next((entry.value for entry in self.entries if entry.kind == "origin"), None):
            return TurnState.model_validate(forked)
        return TurnState(id=self.turn.id, request=self.turn.request, started_at=self.turn.started_at)
