"""Have the model write the answer again, from the audit's issues and the evidence. No tool runs."""

from turnrail.core.states import Actor, SpanName
from turnrail.core.turn import TurnState
from turnrail.nodes.build_prompt import with_prompt
from turnrail.nodes.recovery import ask, drafted
from turnrail.nodes.run import Move, Run


async def regenerate_from_evidence(run: Run, turn: TurnState) -> Move:
    codes = [issue.code for issue in turn.attempts[-1].verdict.issues]
    with run.tape.span(SpanName.REGENERATE_ANSWER, Actor.LLM, attempt=len(turn.attempts), issues=codes):
        asked = await ask(run, await with_prompt(run, turn))
    return asked if isinstance(asked, Move) else drafted(run, *asked)
