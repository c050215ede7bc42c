"""The overflow and truncation recoveries, which both states that write an answer share."""

from turnrail.core.errors import CONTEXT_OVERFLOW, Fault
from turnrail.core.messages import Reply
from turnrail.core.states import Actor, Trigger
from turnrail.core.turn import Retry, TurnState
from turnrail.nodes.branching import branch
from turnrail.nodes.model_calls import call_model
from turnrail.nodes.run import Move, Run
from turnrail.prompts.assembly import MAX_COMPACTION

MAX_CONTINUATIONS = 3


async def ask(run: Run, turn: TurnState) -> tuple[TurnState, Reply] | Move:
    """The reply to the turn's prompt, or the move that climbs the overflow ladder."""
    assert turn.prompt
    try:
        reply = await call_model(run, turn, turn.prompt)
    except Fault as fault:
        if fault.code != CONTEXT_OVERFLOW or turn.compaction >= MAX_COMPACTION:
            return branch(run, turn, fault)
        if fault.window and fault.window < turn.capabilities.context_window:
            turn = turn.knowing(context_window=fault.window)
        return Move(turn.but(compaction=turn.compaction + 1), Trigger.CONTEXT_OVERFLOW)
    if reply.reasoning:
        turn = turn.but(reasoning=(*turn.reasoning, reply.reasoning))
    return turn, reply


def drafted(run: Run, turn: TurnState, reply: Reply) -> Move:
    """Take the reply's text as the draft, and go on to the audit unless it was cut off."""
    continuing = turn.retry is Retry.CONTINUE
    retry = turn.retry
    turn = turn.but(draft=turn.draft + reply.text if continuing else reply.text, retry=None)
    if not reply.truncated:
        return Move(turn, Trigger.ANSWER_DRAFTED)
    if reply.text.strip() and turn.count(Trigger.TRUNCATED) < MAX_CONTINUATIONS:
        return Move(turn.but(retry=Retry.CONTINUE), Trigger.TRUNCATED)
    if not reply.text.strip() and retry not in (Retry.SYNTHESIZE, Retry.DIRECT, Retry.CONTINUE):
        return Move(turn.but(retry=Retry.SYNTHESIZE if turn.envelopes else Retry.DIRECT), Trigger.TRUNCATED)
    return branch(run, turn, cut_off())


def cut_off() -> Fault:
    message = "The model kept running into its output limit; raise max_tokens, or ask for less."
    return Fault("reply_truncated", message, Actor.LLM)
