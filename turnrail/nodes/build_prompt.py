"""Assemble the prompt within its budget, folding old history first if it has to."""

from turnrail.core.errors import CANCELLED, Fault
from turnrail.core.messages import Prompt
from turnrail.core.states import Actor, SpanName, Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.model_calls import asker, resolve
from turnrail.nodes.run import Move, Parts, Run
from turnrail.prompts.assembly import assemble
from turnrail.prompts.history import needs_summary, summarise


async def build_prompt(run: Run, turn: TurnState) -> Move:
    if run.session.exchanges and not turn.rounds:
        turn = await _fold_history(run, turn)
    return Move(await with_prompt(run, turn), Trigger.PROMPT_BUILT)


async def with_prompt(run: Run, turn: TurnState) -> TurnState:
    with run.tape.span(SpanName.ASSEMBLE_PROMPT, compaction=turn.compaction, retry=turn.retry) as span:
        prompt = await _assemble(run, turn)
        known = turn.capabilities
        # Near the window, an estimate is not good enough where the real tokenizer is at hand.
        if known.exact_tokens and 2 * prompt.tokens > known.context_window:

            async def count(parts: Parts) -> int:
                return await parts.model.count_tokens(await resolve(run, turn, prompt))

            tokens = await run.fetch(run.tape.key("token_count"), int, count)
            if tokens > prompt.tokens * known.token_scale:
                turn = turn.knowing(token_scale=tokens / prompt.tokens)
                prompt = await _assemble(run, turn)
        span.set(tokens=prompt.tokens, history=prompt.history, evidence=len(prompt.shown))
    return turn.but(prompt=prompt)


async def _assemble(run: Run, turn: TurnState) -> Prompt:
    session = run.session.summarised(turn.summary)
    return await run.tape.decide(
        run.tape.key("assembly"), Prompt, lambda: assemble(run.prompts, run.setup, session, turn)
    )


async def _fold_history(run: Run, turn: TurnState) -> TurnState:
    parts = run.prompts, run.setup, run.session.summarised(turn.summary), turn
    if not await run.tape.decide(run.tape.key("needs_summary"), bool, lambda: needs_summary(*parts)):
        return turn
    try:
        with run.tape.span(SpanName.SUMMARIZE_HISTORY, Actor.LLM) as span:
            summary = await summarise(asker(run, turn), *parts)
            span.set(covers=summary.covers)
    except Fault as fault:
        if fault.code == CANCELLED or fault.actor is not Actor.LLM:
            raise
        # The budget leaves old history out instead, and the next turn tries again.
        return turn
    return turn.but(summary=summary)
