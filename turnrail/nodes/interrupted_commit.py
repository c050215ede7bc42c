"""Give the committer what must not be forgotten: the question, what ran, and the error."""

from turnrail.core.states import Outcome
from turnrail.core.turn import TurnState
from turnrail.nodes.finalizing import exchange_of, finalize
from turnrail.nodes.run import Move, Run


async def interrupted_commit(run: Run, turn: TurnState) -> Move:
    return finalize(run, turn, Outcome.INTERRUPTED_COMMITTED, exchange_of(turn, None))
