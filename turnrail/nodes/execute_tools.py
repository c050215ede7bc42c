"""Have the broker run the open round."""

from functools import partial

from turnrail.core.states import Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.branching import branch, close_round
from turnrail.nodes.exposure import exposure
from turnrail.nodes.planner.plan import replan
from turnrail.nodes.run import Move, Run
from turnrail.tools.broker import open_jobs


async def execute_tools(run: Run, turn: TurnState) -> Move:
    broker = run.broker
    if turn.steps[-1].trigger is Trigger.CALLS_DECIDED:
        for job in open_jobs(turn)[0]:
            if refusal := await broker.reconsider(turn, job, partial(exposure, run.session, turn)):
                turn = turn.but(refusals=(*turn.refusals, refusal))
    ran, fault = await broker.run(turn, open_jobs(turn)[0])
    turn = close_round(turn, ran)
    envelopes = turn.rounds[-1].envelopes
    if run.emit:
        for envelope in envelopes:
            run.emit("tool", call=envelope)
    if fault:
        return branch(run, turn, fault)
    return Move(turn.but(plan=replan(turn.planned, envelopes)), Trigger.TOOLS_RAN)
