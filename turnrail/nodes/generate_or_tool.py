"""One model call, which gives a draft or asks for tools."""

from collections.abc import Sequence
from functools import partial
from itertools import count

from turnrail.core.calls import Approval, Call, Envelope
from turnrail.core.errors import Fault
from turnrail.core.messages import Reply
from turnrail.core.session import Round
from turnrail.core.states import Actor, SpanName, Trigger
from turnrail.core.turn import Retry, TurnState
from turnrail.nodes.branching import branch
from turnrail.nodes.build_prompt import with_prompt
from turnrail.nodes.exposure import exposure
from turnrail.nodes.recovery import ask, cut_off, drafted
from turnrail.nodes.run import Move, Run

MAX_TOOL_RETRIES = 2
MAX_CALLS_PER_REPLY = 128


async def generate_or_tool(run: Run, turn: TurnState) -> Move:
    if turn.steps[-1].trigger is not Trigger.PROMPT_BUILT:
        turn = await with_prompt(run, turn)
    asked = await ask(run, turn)
    if isinstance(asked, Move):
        return asked
    turn, reply = asked
    if reply.truncated and (reply.calls or reply.broken_markup):
        if turn.retry is Retry.BROKEN_CALL:
            return branch(run, turn, cut_off())
        return Move(turn.but(retry=Retry.BROKEN_CALL), Trigger.TRUNCATED)
    if reply.broken_markup and turn.planned.candidates:
        fault = Fault("unreadable_call", "The model kept writing tool calls that do not parse.", Actor.LLM)
        return _ask_again(run, turn, Retry.BROKEN_CALL, fault)
    if reply.calls:
        return await _request_tools(run, turn, reply)
    if turn.planned.required:
        with run.tape.span(SpanName.CHECK_REQUIRED_TOOLS, missing=(missing := turn.missing_tools)):
            if missing:
                message = f"The model did not call the required tool {', '.join(missing)}."
                return _ask_again(run, turn, Retry.MISSING_TOOL, Fault("tool_not_called", message, Actor.LLM))
    return drafted(run, turn, reply)


def _ask_again(run: Run, turn: TurnState, retry: Retry, otherwise: Fault) -> Move:
    """The limit is per round, since a model may need a push for each required tool in turn."""
    asked = 0
    for step in turn.steps:
        asked = 0 if step.trigger is Trigger.TOOLS_RAN else asked + (step.trigger is Trigger.TOOL_REQUIRED)
    if asked >= MAX_TOOL_RETRIES:
        return branch(run, turn, otherwise)
    return Move(turn.but(retry=retry), Trigger.TOOL_REQUIRED)


async def _request_tools(run: Run, turn: TurnState, reply: Reply) -> Move:
    if len(turn.rounds) >= (limit := run.setup.limits.tool_rounds):
        message = (
            f"The model still wanted tools after {limit} rounds; raise Limits(tool_rounds=) if it needs more."
        )
        return branch(run, turn, Fault("tool_rounds_spent", message, Actor.LLM))
    if len(reply.calls) > MAX_CALLS_PER_REPLY:
        message = f"The model asked for {len(reply.calls)} calls at once; the limit is {MAX_CALLS_PER_REPLY}."
        return branch(run, turn, Fault("too_many_calls", message, Actor.LLM))
    with run.tape.span(SpanName.NORMALIZE_TOOL_CALLS, tools=[call.tool for call in reply.calls]):
        calls = _distinct(turn, reply.calls)
    round = Round(
        text=reply.text, reasoning=reply.reasoning, reasoning_field=reply.reasoning_field, calls=calls
    )
    turn = turn.but(rounds=(*turn.rounds, round), retry=None)
    broker, seen = run.broker, partial(exposure, run.session, turn)
    try:
        with run.tape.span(SpanName.AUTHORIZE_TOOLS) as span:
            asked = len(turn.approvals)
            for call in calls:
                match await broker.authorize(turn, call, seen):
                    case Envelope() as refusal:
                        turn = turn.but(refusals=(*turn.refusals, refusal))
                    case Approval() as approval:
                        turn = turn.but(approvals=(*turn.approvals, approval))
            asked = len(turn.approvals) - asked
            span.set(calls=len(calls), refused=len(turn.refusals), gated=asked)
    except Fault as fault:
        return branch(run, turn, fault)
    return Move(turn, Trigger.APPROVAL_NEEDED if asked else Trigger.TOOLS_REQUESTED)


def _distinct(turn: TurnState, calls: Sequence[Call]) -> tuple[Call, ...]:
    """Some servers reuse ids. Approvals and results are matched by id, so each must be new in the turn."""
    taken = {call.id for round in turn.rounds for call in round.calls}
    distinct = []
    for call in calls:
        if call.id in taken:
            call = call.but(id=next(spare for n in count() if (spare := f"{turn.id[:5]}{n:04}") not in taken))
        taken.add(call.id)
        distinct.append(call)
    return tuple(distinct)
