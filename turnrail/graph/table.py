"""The turn machine as data. The LangGraph, the diagrams and the transition tests all derive from it."""

from typing import NamedTuple

from turnrail.core.errors import InvariantViolation
from turnrail.core.states import Actor, State, Trigger


class Row(NamedTuple):
    phase: str
    actor: Actor
    moves: dict[Trigger, State | None]
    """The next state, by trigger. None ends the turn."""


class Transition(NamedTuple):
    source: State
    trigger: Trigger
    target: State | None


_ABORT: dict[Trigger, State | None] = {Trigger.ABORTED: State.ABORT_TURN}
# From build_prompt on, a side effect may have run, which the session must not forget.
_BRANCH = {Trigger.INTERRUPTED: State.INTERRUPTED_COMMIT, **_ABORT}
_END: dict[Trigger, State | None] = {Trigger.FINISHED: None}

TABLE: dict[State, Row] = {
    State.PLAN_TURN: Row("prepare", Actor.FSM, {Trigger.PLANNED: State.GATHER_EVIDENCE, **_ABORT}),
    State.GATHER_EVIDENCE: Row(
        "prepare", Actor.FSM, {Trigger.EVIDENCE_GATHERED: State.BUILD_PROMPT, **_ABORT}
    ),
    State.BUILD_PROMPT: Row("prepare", Actor.FSM, {Trigger.PROMPT_BUILT: State.GENERATE_OR_TOOL, **_BRANCH}),
    State.GENERATE_OR_TOOL: Row(
        "act",
        Actor.LLM,
        {
            Trigger.ANSWER_DRAFTED: State.AUDIT_ANSWER,
            Trigger.TOOLS_REQUESTED: State.EXECUTE_TOOLS,
            Trigger.APPROVAL_NEEDED: State.AWAIT_APPROVAL,
            Trigger.TOOL_REQUIRED: State.GENERATE_OR_TOOL,
            Trigger.TRUNCATED: State.GENERATE_OR_TOOL,
            Trigger.CONTEXT_OVERFLOW: State.BUILD_PROMPT,
            **_BRANCH,
        },
    ),
    State.AWAIT_APPROVAL: Row(
        "act",
        Actor.LANGGRAPH,
        {
            Trigger.CALLS_DECIDED: State.EXECUTE_TOOLS,
            Trigger.CALLS_UNDECIDED: State.AWAIT_APPROVAL,
            Trigger.INVALID_EDIT: State.AWAIT_APPROVAL,
            **_BRANCH,
        },
    ),
    State.EXECUTE_TOOLS: Row("act", Actor.FSM, {Trigger.TOOLS_RAN: State.BUILD_PROMPT, **_BRANCH}),
    State.AUDIT_ANSWER: Row(
        "verify",
        Actor.FSM,
        {
            Trigger.AUDIT_PASSED: State.COMMIT_TURN,
            Trigger.AUDIT_REJECTED: State.REGENERATE_FROM_EVIDENCE,
            **_BRANCH,
        },
    ),
    State.REGENERATE_FROM_EVIDENCE: Row(
        "verify",
        Actor.LLM,
        {
            Trigger.ANSWER_DRAFTED: State.AUDIT_ANSWER,
            Trigger.TRUNCATED: State.REGENERATE_FROM_EVIDENCE,
            Trigger.CONTEXT_OVERFLOW: State.REGENERATE_FROM_EVIDENCE,
            **_BRANCH,
        },
    ),
    State.COMMIT_TURN: Row("verify", Actor.FSM, _END),
    State.INTERRUPTED_COMMIT: Row("branch", Actor.FSM, _END),
    State.ABORT_TURN: Row("branch", Actor.FSM, _END),
}

TRANSITIONS = tuple(
    Transition(state, trigger, target)
    for state, row in TABLE.items()
    for trigger, target in row.moves.items()
)


def next_state(state: State, trigger: Trigger) -> State | None:
    try:
        return TABLE[state].moves[trigger]
    except KeyError:
        raise InvariantViolation(f"The table has no move from {state} on {trigger}.") from None


def can_branch(state: State) -> bool:
    return Trigger.ABORTED in TABLE[state].moves
