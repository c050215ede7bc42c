"""From the state of a turn to a prompt that fits. Pure, so that replay can work it out again."""

import math

from turnrail.core.calls import CallStatus
from turnrail.core.errors import Fault
from turnrail.core.evidence import EvidenceKind
from turnrail.core.messages import Message, Prompt
from turnrail.core.session import Session
from turnrail.core.setup import Setup
from turnrail.core.sizes import Size, messages_size, text_size
from turnrail.core.turn import Retry, TurnState
from turnrail.prompts.budget import room_for_prompt, trim, utmost_room
from turnrail.prompts.exchanges import Past
from turnrail.prompts.layout import Layout
from turnrail.prompts.library import Prompts
from turnrail.prompts.notes import is_regeneration

# Each rung keeps this share of what the rung before it sent and could have trimmed. It goes by what was
# sent, because after an overflow neither the window nor our estimate can be trusted.
_LADDER = (0.5, 0.4, 0.25, 0.2)
MAX_COMPACTION = len(_LADDER)

_CORE_CHARS = 300
"""The start of each result, where its facts are, outlasts the ladder."""
_LEAST_REPLY_TOKENS = 256


def assemble(prompts: Prompts, setup: Setup, session: Session, turn: TurnState) -> Prompt:
    """Raises the fault `message_too_long`, or `prompt_too_long`, when no trimming can make it fit."""
    past = Past(prompts, session, turn)
    answer_only = is_regeneration(turn) or turn.retry in (Retry.CONTINUE, Retry.SYNTHESIZE)
    if not turn.capabilities.tools_apart:
        return _fitted(prompts, setup, past, turn, answer_only=answer_only)
    # With the handbook's account of an action in sight, a small model reports a refused one as done.
    refused = any(each.status is not CallStatus.OK and not each.invalid for each in turn.envelopes)
    answering = _fitted(prompts, setup, past, _without_passages(turn) if refused else turn, answer_only=True)
    if answer_only or not turn.planned.candidates:
        return answering
    # Passages would be read twice, slowly, and the shape of the answer has no bearing on a call.
    bare = _without_passages(turn).but(request=turn.request.but(output=None))
    choosing = _fitted(prompts, setup, past, bare, answer_only=False)
    if choosing.force:
        return choosing
    history = min(choosing.history, answering.history)
    return choosing.but(history=history, shown=answering.shown, otherwise=answering.but(history=history))


def _without_passages(turn: TurnState) -> TurnState:
    evidence = tuple(each for each in turn.evidence if each.kind is not EvidenceKind.KNOWLEDGE)
    return turn.but(evidence=evidence, searched=False)


def _fitted(prompts: Prompts, setup: Setup, past: Past, turn: TurnState, *, answer_only: bool) -> Prompt:
    capabilities = turn.capabilities
    room = room_for_prompt(setup.limits, capabilities)
    layout = Layout(prompts, setup, past, turn, room, answer_only)
    system, messages, size = layout.write(with_history=True)
    target = _on_rung(turn.compaction, room, size, layout, past) if turn.compaction else room
    history = past.fitting(target - size)
    if not history and (past or not size.fits(target)):
        mark, utmost = prompts.mark(turn.request.locale), utmost_room(setup.limits, capabilities)
        system, messages, size = layout.write(with_history=False)
        for goal, keep_chars in ((target, _CORE_CHARS), (utmost, 0)):
            while not size.fits(goal) and trim(layout.pieces, size - goal, mark, keep_chars):
                system, messages, size = layout.write(with_history=False)
        if not size.fits(utmost):
            raise _too_long(turn, size, utmost)
    tokens = size.tokens + past.size(history).tokens
    # A server that enforces a shape can write nothing else: no tool call, and no second half of a reply.
    continues = turn.retry is Retry.CONTINUE
    shaped = not (layout.tools or continues)
    return Prompt(
        system=system,
        history=history,
        messages=messages,
        tools=layout.tools,
        force=_forced(turn, layout.tools),
        shape=turn.request.output if shaped else None,
        max_tokens=_reply_tokens(turn),
        shown=tuple(sorted({piece.number for piece in layout.pieces if piece.number and piece.text})),
        tokens=tokens,
        continues=continues,
    )


def _on_rung(rung: int, room: Size, size: Size, layout: Layout, past: Past) -> Size:
    pieces = sum((text_size(piece.text) for piece in layout.pieces), Size())
    fixed = size - pieces
    allowed = room - fixed
    for kept in _LADDER[:rung]:
        sent = pieces.capped(allowed) + past.size(past.fitting(allowed - pieces))
        allowed = sent * kept
    return (fixed + allowed).capped(room)


def _forced(turn: TurnState, tools: tuple[str, ...]) -> tuple[str, ...]:
    if not tools:
        return ()
    missing = turn.missing_tools if turn.planned.required else ()
    if missing and turn.retry is Retry.MISSING_TOOL:
        return missing
    # While a required tool is due, no answer can be accepted; but another tool may have to come first.
    return tools if missing or turn.retry is Retry.BROKEN_CALL else ()


def _reply_tokens(turn: TurnState) -> int | None:
    """The room asked for the reply can overflow a window by itself, so it shrinks on the ladder too."""
    usual = turn.capabilities.max_output_tokens
    if usual is None or not turn.compaction:
        return None
    kept = math.prod(_LADDER[: turn.compaction])
    return min(usual, max(_LEAST_REPLY_TOKENS, int(usual * kept)))


def _too_long(turn: TurnState, size: Size, room: Size) -> Fault:
    if size.chars > room.chars:
        amount = f"{size.chars:,} characters, over the limit of {room.chars:,}"
        remedy = "raise Limits.prompt_chars"
    else:
        tokens = round(size.tokens * turn.capabilities.token_scale)
        amount = f"about {tokens:,} tokens, too many for a window of {turn.capabilities.context_window:,}"
        remedy = "use a model with a larger window"
    message = messages_size(
        [Message(role="user", text=turn.request.text, attachments=turn.request.attachments)]
    )
    if (size - message).fits(room):
        return Fault("message_too_long", f"With this message the prompt is {amount}; shorten it or {remedy}.")
    return Fault(
        "prompt_too_long",
        f"The instructions, tools and calls make a prompt of {amount}; cut them or {remedy}.",
    )
