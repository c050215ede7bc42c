"""Have the broker run the open round."""

from turnrail.core.states import Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.branching import branch, close_round
from turnrail.nodes.planner.plan import replan
from turnrail.nodes.run import Move, Run
from turnrail.tools.broker import open_jobs


async def execute_tools(run: Run, turn: TurnState) -> Move:
    ran, fault = await run.broker.run(turn, open_jobs(turn)[0])
    turn = close_round(turn, ran)
    envelopes = turn.rounds[-1].envelopes
    if run.emit:
        for envelope in envelopes:
            run.emit("tool", call=envelope)
    if fault:
        return branch(run, turn, fault)
    return Move(turn.but(plan=replan(turn.planned, envelopes)), Trigger.TOOLS_RAN)
