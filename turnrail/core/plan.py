"""What a turn sets out to do."""

from collections.abc import Collection
from enum import StrEnum, auto

from turnrail.core.messages import Capabilities
from turnrail.core.record import Record
from turnrail.core.written import Many, Written


class Skill(Written):
    """Instructions for one kind of work, with the tools that it allows or requires."""

    name: str
    description: str = ""
    instructions: str = ""
    allows: Many[str] = ()
    requires: Many[str] = ()
    examples: Many[str] = ()
    """Messages that call for it. An embedder routes by these and the description."""


class Strategy(StrEnum):
    DIRECT_ANSWER = auto()
    REACT = auto()
    PLAN_AND_EXECUTE = auto()


class PlanStep(Written):
    goal: str = ""
    tool: str | None = None
    args: dict[str, object] | None = None
    """Known ahead of the model. A required, read-only step that has them is prefilled."""
    required: bool = False
    read_only: bool = False
    parallel_safe: bool = False
    reason: str = ""


class ExecutionPlan(Record):
    """A hint in the prompt. Only required tools are enforced."""

    strategy: Strategy = Strategy.REACT
    steps: tuple[PlanStep, ...] = ()


class Route(Written):
    """A router's reading of the user's message. The default leaves everything to the model."""

    intent: str = ""
    confidence: float = 1.0
    layer: str = "neutral"
    required: Many[str] = ()
    forbidden: Many[str] = ()
    candidates: Many[str] | None = None
    skills: Many[str] | None = None
    steps: Many[PlanStep] = ()
    clarify: bool = False
    notes: Many[str] = ()
    """Why earlier layers handed on, for the trace."""


class TurnPlan(Record):
    capabilities: Capabilities
    intent: str = ""
    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    """Every tool that the model may see and call, the required ones included."""
    skills: tuple[str, ...] = ()
    clarify: bool = False
    """No router was sure, so the model should ask what the user means."""
    execution: ExecutionPlan = ExecutionPlan()

    def within(self, tools: Collection[str]) -> "TurnPlan":
        """The plan without the tools that are gone, as after a new release during a pause."""
        steps = tuple(step for step in self.execution.steps if step.tool is None or step.tool in tools)
        return self.but(
            required=tuple(name for name in self.required if name in tools),
            candidates=tuple(name for name in self.candidates if name in tools),
            execution=self.execution.but(steps=steps),
        )
