"""A turn as its caller sees it."""

import os
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import orjson
from pydantic import BaseModel

from turnrail.audit.structure import read_json
from turnrail.core.calls import Approval, Envelope
from turnrail.core.errors import InputError
from turnrail.core.evidence import Citation
from turnrail.core.messages import Usage
from turnrail.core.record import Record
from turnrail.core.recording import Recording
from turnrail.core.states import Actor, Outcome, State
from turnrail.core.turn import TurnState
from turnrail.core.verdict import Issue, Verdict
from turnrail.store import recordings
from turnrail.store.database import Store

if TYPE_CHECKING:
    from turnrail.trace.bundle import Bundle
    from turnrail.trace.report import TraceReport


class Failure(Record):
    code: str
    actor: Actor
    message: str


class Turn(Record):
    schema_name: Literal["turnrail.turn.v1"] = "turnrail.turn.v1"
    id: str
    session: str
    outcome: Outcome | None
    """None while the turn is paused."""
    answer: str | None
    """The audited text. None unless the turn is committed."""
    draft: str
    """The model's latest text, checked or not."""
    reasoning: str
    citations: list[Citation]
    pending: list[Approval]
    approvals: list[Approval]
    """All that were asked for, with their decisions."""
    path: list[State]
    calls: list[Envelope]
    issues: list[Issue]
    """What the audit found in the latest draft."""
    error: Failure | None
    usage: Usage

    @classmethod
    def of(cls, state: TurnState, source: Store | Recording, output: type[BaseModel] | None = None) -> "Turn":
        verdict = state.attempts[-1].verdict if state.attempts else Verdict()
        committed, error = state.outcome is Outcome.COMMITTED, state.error
        turn = cls(
            id=state.id,
            session=state.request.session,
            outcome=state.outcome,
            answer=state.draft if committed else None,
            draft=state.draft,
            reasoning="\n\n".join(state.reasoning),
            citations=list(verdict.citations) if committed else [],
            pending=list(state.pending),
            approvals=list(state.approvals),
            path=[step.state for step in state.steps] + ([state.at] if state.at else []),
            calls=list(state.envelopes),
            issues=list(verdict.issues),
            error=Failure(code=error.code, actor=error.actor, message=error.message) if error else None,
            usage=state.usage,
        )
        turn.memo.update(source=source, output=output, structured=state.request.output is not None)
        return turn

    @property
    def output(self) -> Any:
        """The structured answer: an instance of the `output` type, or JSON if that is not at hand."""
        if self.answer is None or not self.memo.get("structured"):
            return None
        value, output = read_json(self.answer), self.memo["output"]
        return output.model_validate_json(orjson.dumps(value)) if output else value

    @property
    def recording(self) -> Recording:
        """Everything about the turn, unredacted."""
        if self.store:
            return self.store.read(recordings.load, self.id)
        if "source" not in self.memo:
            raise InputError(f"This is a copy of turn {self.id}; get the turn itself with agent.turn(id).")
        recording: Recording = self.memo["source"]
        return recording

    @property
    def store(self) -> Store | None:
        """Where the turn is kept. None for a replayed one."""
        source = self.memo.get("source")
        return source if isinstance(source, Store) else None

    @property
    def _secrets(self) -> tuple[str, ...]:
        return self.store.secrets if self.store else ()

    @property
    def trace(self) -> "TraceReport":
        from turnrail.core.redaction import Redactor
        from turnrail.trace.report import build_report

        return build_report(self.recording, Redactor(self._secrets))

    def bundle(self) -> "Bundle":
        """The turn, redacted, with all that it needs to replay."""
        from turnrail.core.background import apart
        from turnrail.graph.sealing import seal

        return apart(seal(self.recording, self._secrets))

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Write the bundle as a zip file."""
        from turnrail.trace.bundle import write_bundle

        return write_bundle(self.bundle(), path)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2)

    def __getstate__(self) -> dict[Any, Any]:
        # A copy that leaves the process cannot take the store's connection along.
        return BaseModel.__getstate__(self.but())


class EventType(StrEnum):
    STATE = auto()
    DRAFT = auto()
    REASONING = auto()
    TOOL = auto()
    APPROVAL = auto()
    AUDIT = auto()
    DONE = auto()


class Event(Record):
    type: EventType
    turn_id: str
    state: State | None = None
    """`state`: the state that begins."""
    text: str = ""
    """`draft` and `reasoning`: the new piece."""
    call: Envelope | None = None
    """`tool`: a call that has ended."""
    approval: Approval | None = None
    """`approval`: one that now waits."""
    verdict: Verdict | None = None
    """`audit`: the verdict on the draft so far. After a rejection, a new draft begins."""
    turn: Turn | None = None
    """`done`: the turn, ended or paused."""
