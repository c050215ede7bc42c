"""What a turn did, redacted, for people and their tools to read."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from turnrail.core.calls import Approval, Envelope
from turnrail.core.evidence import Evidence
from turnrail.core.messages import Prompt, Reply, Usage
from turnrail.core.plan import TurnPlan
from turnrail.core.record import Record
from turnrail.core.recording import Recording, Span
from turnrail.core.redaction import Redactor, capped
from turnrail.core.states import Outcome, SpanName, State, Trigger
from turnrail.core.turn import Attempt, Request, Step, TurnError

BRANCHING = (Trigger.ABORTED, Trigger.INTERRUPTED)
"""The triggers that leave the main path."""


class ModelCall(Record):
    span: int
    prompt: Prompt
    reply: Reply | None = None
    error: TurnError | None = None


class ToolCall(Envelope):
    span: int | None = None
    """None when the call never ran."""


class Metrics(Record):
    seconds: float
    """From the first span to the last, less `waiting_seconds`."""
    model_seconds: float
    tool_seconds: float
    waiting_seconds: float
    """For approvals."""
    usage: Usage
    tool_calls: int
    regenerations: int


class TraceReport(Record):
    schema_name: Literal["turnrail.trace.v1"] = "turnrail.trace.v1"
    turn: str
    started_at: float
    request: Request
    outcome: Outcome | None
    """None while the turn is paused."""
    answer: str | None
    draft: str
    error: TurnError | None
    steps: tuple[Step, ...]
    paused_at: State | None
    plan: TurnPlan | None
    spans: tuple[Span, ...]
    model_calls: tuple[ModelCall, ...]
    tool_calls: tuple[ToolCall, ...]
    approvals: tuple[Approval, ...]
    evidence: tuple[Evidence, ...]
    attempts: tuple[Attempt, ...]
    """Each finished draft with its audit, in order."""
    metrics: Metrics

    @property
    def path(self) -> list[State]:
        return [step.state for step in self.steps] + ([self.paused_at] if self.paused_at else [])

    @property
    def failed_step(self) -> int | None:
        """The index of the step that left the main path."""
        return next((index for index, step in enumerate(self.steps) if step.trigger in BRANCHING), None)

    def nested_spans(self) -> Iterator[tuple[int, Span]]:
        """Each span after its parent, with its depth."""
        children: dict[int | None, list[Span]] = {}
        for span in {span.id: span for span in self.spans}.values():
            children.setdefault(span.parent, []).append(span)
        waiting = [(0, span) for span in reversed(children.get(None, []))]
        while waiting:
            depth, span = waiting.pop()
            yield depth, span
            waiting += ((depth + 1, child) for child in reversed(children.get(span.id, [])))


def build_report(recording: Recording, redactor: Redactor | None = None) -> TraceReport:
    turn, redactor = recording.turn, redactor or Redactor()
    ran = {str(span.attributes.get("call")): span.id for span in _named(recording, SpanName.RUN_TOOLS)}
    found = (item for round in turn.rounds for envelope in round.envelopes for item in envelope.evidence)
    report = TraceReport(
        turn=turn.id,
        started_at=turn.started_at,
        request=turn.request,
        outcome=turn.outcome,
        answer=turn.draft if turn.outcome is Outcome.COMMITTED else None,
        draft=turn.draft,
        error=turn.error,
        steps=turn.steps,
        paused_at=turn.at,
        plan=turn.plan,
        spans=recording.spans,
        model_calls=tuple(_model_calls(recording)),
        tool_calls=tuple(
            ToolCall.model_validate({**each.model_dump(), "span": ran.get(each.id)})
            for each in turn.envelopes
        ),
        approvals=turn.approvals,
        evidence=(*turn.evidence, *found),
        attempts=turn.attempts,
        metrics=_metrics(recording),
    )
    # The report leaves the history out, but a password given there may come up again in this turn.
    redactor.learn(recording.session.model_dump(mode="json"))
    return TraceReport.model_validate(traceable(report, redactor))


def traceable(record: Record, redactor: Redactor) -> Any:
    """The record as JSON, after all three layers of redaction."""
    return capped(redactor.value(record.model_dump(mode="json")))


def _named(recording: Recording, name: SpanName) -> Iterator[Span]:
    return (span for span in recording.spans if span.name is name)


def _model_calls(recording: Recording) -> Iterator[ModelCall]:
    entries = {entry.key: entry for entry in recording.entries}
    for span in _named(recording, SpanName.CALL_MODEL):
        key = str(span.attributes.get("entry"))
        prompt, reply = entries.get(key.replace("/reply/", "/prompt/", 1)), entries.get(key)
        if prompt and prompt.value and reply:
            yield ModelCall(span=span.id, prompt=prompt.value, reply=reply.value, error=reply.error)


def _metrics(recording: Recording) -> Metrics:
    spans, turn = recording.spans, recording.turn
    waiting = _covered(_named(recording, SpanName.AWAIT_APPROVAL))
    whole = max(span.end for span in spans) - min(span.start for span in spans) if spans else 0.0
    return Metrics(
        seconds=max(0.0, whole - waiting),
        model_seconds=_covered(_named(recording, SpanName.CALL_MODEL)),
        tool_seconds=_covered(_named(recording, SpanName.RUN_TOOLS)),
        waiting_seconds=waiting,
        usage=turn.usage,
        tool_calls=len(turn.envelopes),
        regenerations=turn.count(Trigger.AUDIT_REJECTED),
    )


def _covered(spans: Iterable[Span]) -> float:
    """The time in which at least one of the spans was open."""
    total = reached = 0.0
    for span in sorted(spans, key=lambda span: span.start):
        total += max(0.0, span.end - max(span.start, reached))
        reached = max(reached, span.end)
    return total
