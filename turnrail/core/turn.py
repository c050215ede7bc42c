"""The state of one turn, which is what each checkpoint holds."""

from enum import StrEnum, auto
from typing import Any, Literal

from turnrail.core.calls import Approval, Envelope
from turnrail.core.errors import Fault
from turnrail.core.evidence import Evidence
from turnrail.core.messages import Attachment, Capabilities, Prompt, Usage
from turnrail.core.plan import TurnPlan
from turnrail.core.record import Record
from turnrail.core.session import Round, Summary
from turnrail.core.states import Actor, Outcome, State, Trigger
from turnrail.core.verdict import Verdict


class Request(Record):
    text: str
    session: str
    user: str | None = None
    groups: tuple[str, ...] = ()
    locale: str = "en"
    attachments: tuple[Attachment, ...] = ()
    require: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    output: dict[str, Any] | None = None
    """The JSON Schema of a structured answer."""
    ask_first: bool = False
    """Every side effect needs an approval, whatever the policy allows. A fork may be repeating one."""


class TurnError(Record):
    code: str
    actor: Actor
    message: str
    partial: str = ""
    window: int | None = None

    @classmethod
    def of(cls, fault: Fault) -> "TurnError":
        return cls(
            code=fault.code,
            actor=fault.actor,
            message=fault.message,
            partial=fault.partial,
            window=fault.window,
        )

    def fault(self) -> Fault:
        return Fault(self.code, self.message, self.actor, partial=self.partial, window=self.window)


class Retry(StrEnum):
    """Why the model is asked again, and so what the prompt adds."""

    MISSING_TOOL = auto()
    """A required tool went unused."""
    BROKEN_CALL = auto()
    """A call would not parse, or was cut off."""
    CONTINUE = auto()
    """The text was cut off; go on from `TurnState.draft`."""
    SYNTHESIZE = auto()
    """The reply was cut off with no text; answer briefly from the tool results."""
    DIRECT = auto()
    """The reply was cut off with no text, and no tool has run; answer briefly."""


class Step(Record):
    state: State
    trigger: Trigger


class Attempt(Record):
    """A finished draft and its audit."""

    draft: str
    verdict: Verdict


class TurnState(Record):
    schema_name: Literal["turnrail.state.v1"] = "turnrail.state.v1"
    id: str
    request: Request
    started_at: float
    at: State | None = State.PLAN_TURN
    """The state that runs next. None once the turn has ended."""
    steps: tuple[Step, ...] = ()
    plan: TurnPlan | None = None
    searched: bool = False
    """Knowledge was searched, whether or not anything was found."""
    evidence: tuple[Evidence, ...] = ()
    """Gathered ahead of the model: hits, memories and prefilled results, numbered from 1."""
    prefilled: tuple[Envelope, ...] = ()
    summary: Summary | None = None
    compaction: int = 0
    """The rung of the overflow ladder; 0 is the full prompt."""
    prompt: Prompt | None = None
    retry: Retry | None = None
    rounds: tuple[Round, ...] = ()
    refusals: tuple[Envelope, ...] = ()
    """The calls of the open round that will not run."""
    approvals: tuple[Approval, ...] = ()
    draft: str = ""
    reasoning: tuple[str, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    usage: Usage = Usage()
    error: TurnError | None = None
    outcome: Outcome | None = None

    @property
    def capabilities(self) -> Capabilities:
        return self.planned.capabilities

    @property
    def planned(self) -> TurnPlan:
        assert self.plan is not None, "plan_turn runs first"
        return self.plan

    @property
    def envelopes(self) -> tuple[Envelope, ...]:
        return (*self.prefilled, *(envelope for round in self.rounds for envelope in round.envelopes))

    @property
    def pending(self) -> tuple[Approval, ...]:
        if self.at is not State.AWAIT_APPROVAL:
            return ()
        return tuple(approval for approval in self.approvals if approval.decision is None)

    @property
    def missing_tools(self) -> tuple[str, ...]:
        """Required tools that have not been tried. A refused call counts; one with bad arguments does not."""
        tried = {envelope.tool for envelope in self.envelopes if not envelope.invalid}
        return tuple(name for name in self.planned.required if name not in tried)

    def count(self, trigger: Trigger) -> int:
        return sum(step.trigger is trigger for step in self.steps)

    def knowing(self, **learnt: Any) -> "TurnState":
        """The turn with its snapshot of the model's capabilities corrected."""
        return self.but(plan=self.planned.but(capabilities=self.capabilities.but(**learnt)))
