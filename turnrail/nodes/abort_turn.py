"""End the turn and change nothing."""

from turnrail.core.errors import CANCELLED
from turnrail.core.states import Outcome
from turnrail.core.turn import TurnState
from turnrail.nodes.finalizing import finalize
from turnrail.nodes.run import Move, Run


async def abort_turn(run: Run, turn: TurnState) -> Move:
    stopped = turn.error is not None and turn.error.code == CANCELLED
    return finalize(run, turn, Outcome.STOPPED if stopped else Outcome.FAILED, None)
