"""Pause at a checkpointed interrupt, then read what was decided from the store."""

from turnrail.core.calls import Approval
from turnrail.core.states import Actor, SpanName, Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.plan_turn import snapshot
from turnrail.nodes.run import Move, Run
from turnrail.store import approvals


async def await_approval(run: Run, turn: TurnState) -> Move:
    run.wait(turn)
    waiting = turn.pending
    span = run.tape.span(SpanName.AWAIT_APPROVAL, Actor.LANGGRAPH, approvals=[each.id for each in waiting])
    with span.began(waiting[0].requested_at):
        stored: list[Approval] = await run.tape.outside(
            run.tape.key("approvals"),
            list[Approval],
            lambda: run.world.hold.store.aread(approvals.of_turn, turn.id),
        )
    latest = {approval.id: approval for approval in stored}
    turn = turn.but(approvals=tuple(latest.get(approval.id, approval) for approval in turn.approvals))
    # The agent that resumes may have other tools, or another model, than the one that paused.
    turn = turn.but(plan=turn.planned.within(run.setup.specs).but(capabilities=await snapshot(run)))
    if not turn.pending:
        return Move(turn, Trigger.CALLS_DECIDED)
    refused_edit = any(approval.problem for approval in turn.pending)
    return Move(turn, Trigger.INVALID_EDIT if refused_edit else Trigger.CALLS_UNDECIDED)
