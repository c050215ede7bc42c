"""Give the committer the audited answer, to add to the session."""

from turnrail.core.states import Outcome
from turnrail.core.turn import TurnState
from turnrail.nodes.finalizing import exchange_of, finalize
from turnrail.nodes.run import Move, Run


async def commit_turn(run: Run, turn: TurnState) -> Move:
    return finalize(run, turn, Outcome.COMMITTED, exchange_of(turn, turn.draft))
