"""How much room a prompt has, and what gives way when it does not fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from turnrail.core.messages import Capabilities
from turnrail.core.setup import Limits
from turnrail.core.sizes import Size, text_size
from turnrail.core.tokens import estimate_tokens

_REPLY_TOKENS = 4_096
_LEAST_REPLY_TOKENS = 128
_LEAST_PASSAGE_CHARS = 120


def room_for_prompt(limits: Limits, capabilities: Capabilities) -> Size:
    """What a prompt is trimmed to. The rest of the window is kept for the reply."""
    window = capabilities.context_window
    return _room(limits, capabilities, min(capabilities.max_output_tokens or _REPLY_TOKENS, window // 4))


def utmost_room(limits: Limits, capabilities: Capabilities) -> Size:
    """What a prompt may take when nothing is left to trim."""
    reply = min(capabilities.max_output_tokens or _LEAST_REPLY_TOKENS, _LEAST_REPLY_TOKENS)
    return _room(limits, capabilities, min(reply, capabilities.context_window // 4))


def _room(limits: Limits, capabilities: Capabilities, reply_tokens: int) -> Size:
    tokens = (capabilities.context_window - reply_tokens) / capabilities.token_scale
    return Size(limits.prompt_chars, int(tokens))


class Tier(IntEnum):
    """The order of trimming, once the history's exchanges are gone."""

    SUMMARY = auto()
    MEMORY = auto()
    WEB = auto()
    KNOWLEDGE = auto()
    DATA = auto()


@dataclass(slots=True)
class Piece:
    """Text that may be trimmed. It is empty once it has been dropped."""

    tier: Tier
    text: str
    number: int = 0
    untrusted: bool = False


def clipped(text: str, room: Size, mark: str) -> str:
    """`text` if it fits; else its start and `mark`, or just `mark` when there is no room for more."""
    if text_size(text).fits(room):
        return text
    room -= text_size(mark)
    low, high = 0, max(0, min(len(text), room.chars, 4 * room.tokens))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if estimate_tokens(text[:middle]) <= room.tokens else (low, middle - 1)
    return text[:low] + mark


def trim(pieces: Sequence[Piece], excess: Size, mark: str, keep_chars: int = 0) -> bool:
    """Take `excess` out of `pieces`, tier by tier. Says whether anything could be taken.

    Passages come best first, so the last goes first. Data is never dropped, because every call needs its
    result: the longest results are cut to a common length, though not below `keep_chars`.
    """
    changed = False
    for piece in (piece for tier in Tier for piece in reversed(pieces) if piece.tier is tier):
        if excess.fits(Size()):
            return changed
        if piece.text and piece.tier is not Tier.DATA:
            before = text_size(piece.text)
            rest = clipped(piece.text, before - excess, mark)
            piece.text = rest if len(mark) + _LEAST_PASSAGE_CHARS <= len(rest) < before.chars else ""
            excess -= before - text_size(piece.text)
            changed = True
    data = [piece for piece in pieces if piece.tier is Tier.DATA]
    if not data or excess.fits(Size()):
        return changed
    sizes = [text_size(piece.text) for piece in data]
    cap = even_share(sizes, sum(sizes, Size()) - excess)
    for piece in data:
        rest = max(clipped(piece.text, cap, mark), piece.text[:keep_chars] + mark, key=len)
        if len(rest) < len(piece.text):
            piece.text, changed = rest, True
    return changed


def even_share(sizes: Sequence[Size], room: Size) -> Size:
    """The largest cap on each of `sizes` under which together they fit `room`."""
    return Size(
        _level([size.chars for size in sizes], room.chars),
        _level([size.tokens for size in sizes], room.tokens),
    )


def _level(amounts: list[int], room: int) -> int:
    for done, amount in enumerate(sorted(amounts)):
        share = room // (len(amounts) - done)
        if amount > share:
            return max(share, 0)
        room -= amount
    return max(amounts, default=0)
