"""Prose, question-and-answer pairs and records, cut into pieces that a prompt can afford."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from turnrail.core.tokens import estimate_tokens

CHUNK_TOKENS = 256
WHOLE_TOKENS = 1024
"""A question with its answer, or a record, stays in one piece up to this size."""
_LABEL_CHARS = 200

# Each pattern matches where a cut may fall, from the best kind of place to the worst.
_CUTS = (
    re.compile(r"(?<=\n\n)"),
    re.compile(r"(?<=[.!?]\s)|(?<=[。！？])(?![”」』）])|(?<=\n)(?=[-*•\d])"),
    re.compile(r"(?<=\n)"),
    re.compile(r"(?<=[\s，；、])"),
)
_QUESTION = re.compile(r"^(?=[*_]{0,2}(?:Q|Question|问|问题) ?\d{0,3}[:：])", re.MULTILINE)


class Chunk(NamedTuple):
    text: str
    location: str = ""
    context: str = ""
    """The title and outer headings, which are searched but not shown."""

    @property
    def searchable(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text


class Heading(NamedTuple):
    level: int
    text: str


def well_formed(text: str) -> str:
    """Without lone surrogates, which PDF and JSON files can hold and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def raised(text: str) -> str:
    """A superscript as plain text. Unmarked, a footnote's number would make $251 of $25."""
    return f"^{text}" if text[:1].isdecimal() else text


def prose(blocks: Iterable[Heading | str], place: str = "") -> Iterator[Chunk]:
    """Chunks that never cross a heading. `place` is the page or slide that the blocks are on."""
    trail: list[Heading] = []
    body: list[str] = []
    for block in blocks:
        if isinstance(block, str):
            body += filter(None, [block.strip()])
            continue
        # A heading with nothing under it would otherwise be lost.
        if body or (trail and block.level <= trail[-1].level):
            yield from _section(trail, body, place)
        trail, body = [*(outer for outer in trail if outer.level < block.level), block], []
        if len(block.text) > _LABEL_CHARS:
            body.append(block.text)
    yield from _section(trail, body, place)


def record(fields: Iterable[tuple[str, str]], place: str, context: str = "") -> Iterator[Chunk]:
    """A row with its column names. One that is too long is cut, and each piece repeats the first field."""
    lines = field_lines(fields)
    text = "\n".join(lines)
    if estimate_tokens(text) > WHOLE_TOKENS:
        first, *rest = split(text, CHUNK_TOKENS)
        yield Chunk(first, place, context)
        yield from (Chunk(f"{lines[0][:_LABEL_CHARS]}\n{piece}", place, context) for piece in rest)
    elif text:
        yield Chunk(text, place, context)


def field_lines(fields: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{name[:_LABEL_CHARS]}: {value}" if name else value for name, value in fields if value]


def split(text: str, budget: int) -> list[str]:
    """Pieces of about equal size, none over `budget` tokens, that together hold all of the text."""
    if estimate_tokens(text) <= budget:
        return [text.strip()] if text.strip() else []
    units = [(unit, estimate_tokens(unit)) for unit in _units(text, budget)]
    left = sum(tokens for _, tokens in units)
    pieces: list[list[str]] = []
    size = target = 0.0
    for unit, tokens in units:
        if not pieces or size + tokens > budget or size + tokens / 2 > target:
            pieces.append([])
            size, target = 0, left / -(-left // budget)
        pieces[-1].append(unit)
        size += tokens
        left -= tokens
    return [joined for piece in pieces if (joined := "".join(piece).strip())]


def _units(text: str, budget: int, depth: int = 0) -> Iterator[str]:
    for part in filter(None, _CUTS[depth].split(text)):
        if estimate_tokens(part) <= budget:
            yield part
        elif depth + 1 < len(_CUTS):
            yield from _units(part, budget, depth + 1)
        else:
            yield from (part[start : start + budget // 2] for start in range(0, len(part), budget // 2))


def _section(trail: Sequence[Heading], body: Sequence[str], place: str) -> Iterator[Chunk]:
    names = [" ".join(heading.text.split())[:_LABEL_CHARS] for heading in trail if heading.text.strip()]
    location = ", ".join(filter(None, [place, " > ".join(names)]))
    title = names[-1] if names else ""
    lead, *pairs = _QUESTION.split("\n\n".join(body))
    pieces = _whole(lead) if title.endswith(("?", "？")) else split(lead, CHUNK_TOKENS)
    pieces += (piece for pair in pairs for piece in _whole(pair))
    for piece in pieces or [""]:
        if text := f"{title}\n{piece}".strip():
            yield Chunk(text, location, "\n".join(names[:-1]))


def _whole(text: str) -> list[str]:
    return split(text, WHOLE_TOKENS if estimate_tokens(text) <= WHOLE_TOKENS else CHUNK_TOKENS)
