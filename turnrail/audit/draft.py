"""An answer, prepared for checking: its markers and list numbers are no part of what it states."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from turnrail.audit.language.statements import Statement, statements
from turnrail.audit.language.text import Range, Text, places
from turnrail.audit.structure import read_json
from turnrail.audit.values.scanning import scan
from turnrail.audit.values.value import Value

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_MARKER = re.compile(r"[\[【]\^?([1-9]\d{0,2}(?: ?[,，、–-] ?\d{1,3}){0,20})[\]】]")
_HTML = re.compile(r"</?[a-z]{1,10}[1-6]? ?/?>|&#?\w{2,8};")
_MARKED = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
# "1. Pack", "2) Post", "3、邮寄" and "| 4 |", but no part of a longer number.
_NUMBERING = re.compile(
    r"(\d(?<![\w.,:$/-]\d)\d?)(?:[.:](?=[ *]+\S|[\u4e00-\u9fff])|[)、](?= *\S)| (?=\|))", re.ASCII
)
_ENGLISH_LABELS = ("step", "option", "tip", "method", "passage", "source", "document", "evidence")
_CHINESE_LABELS = ("步骤", "来源", "资料")
_LABELLED = re.compile(
    rf"\b(?:{'|'.join(_ENGLISH_LABELS)})s? #?\d\d?(?:(?:,| and|, and| &) \d\d?){{0,9}}\b(?![.,]\d)"
    rf"|(?:{'|'.join(_CHINESE_LABELS)}) ?\d\d?(?!\d)|第 ?\d\d? ?[步点]"
)
_LINE_OPENING = " \t#>*-(|"


class Marker(NamedTuple):
    text: str
    numbers: tuple[int, ...]


class Draft:
    def __init__(self, answer: str, schema: dict[str, Any] | None = None) -> None:
        self.written = _as_prose(answer, schema)
        """What spans are cut from. A JSON answer is set out as one line for each object."""
        self.code = [block.span() for block in _CODE.finditer(self.written)] if "`" in self.written else []
        self.markers: list[Marker] = []
        outside_code = _blanked(self.written, self.code)
        skipped = []
        for found in _MARKER.finditer(outside_code) if "[" in outside_code or "【" in outside_code else ():
            self.markers.append(Marker(found[0], _numbers(found[1])))
            skipped.append(found.span())
        if "<" in self.written or "&" in self.written:
            skipped += (found.span() for found in _HTML.finditer(self.written))
        text = Text(self.written)
        skipped += _numbering(text)
        self.text = Text(_blanked(text.raw, sorted(skipped))) if skipped else text

    @cached_property
    def values(self) -> list[Value]:
        return scan(self.text)

    @cached_property
    def statements(self) -> list[Statement]:
        return list(statements(self.text, self.code))

    def span(self, start: int, end: int) -> str:
        return self.written[start:end].strip()

    def sentences(self) -> Iterator[tuple[Range, list[Value]]]:
        values, position = self.values, 0
        for sentence in self.text.sentences:
            first = position
            while position < len(values) and values[position].start < sentence[1]:
                position += 1
            yield sentence, values[first:position]


def _numbers(marker: str) -> tuple[int, ...]:
    ranges = (range(int(low), max(int(low), int(high or 0)) + 1) for low, high in _MARKED.findall(marker))
    return tuple(number for numbers in ranges for number in numbers)


def _blanked(text: str, ranges: list[Range]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in ranges:
        if start >= position:
            pieces += text[position:start], " " * (end - start)
            position = end
    return "".join([*pieces, text[position:]])


def _numbering(text: Text) -> Iterator[Range]:
    """Numbers that count the answer's own lines and steps, or its sources."""
    candidates = list(_NUMBERING.finditer(text.raw))
    highest = 0
    for index, found in enumerate(candidates):
        number, before = int(found[1]), text.raw[max(0, found.start() - 12) : found.start()]
        opens_line = not before.rpartition("\n")[2].strip(_LINE_OPENING)
        counts_on = index + 1 < len(candidates) and int(candidates[index + 1][1]) == number + 1
        if opens_line:
            is_numbering = counts_on or number <= highest + 1
        else:
            apart = found[0][-1] in ")、" or before.rstrip()[-1:] in ".:;,。，；"
            is_numbering = apart and number == highest + 1 and (highest > 0 or counts_on)
        if is_numbering:
            highest = max(highest, number)
            yield found.span()
    for label in (*_ENGLISH_LABELS, *_CHINESE_LABELS, "第"):
        labelled = (_LABELLED.match(text.lowered, place) for place in places(text.lowered, label))
        yield from (found.span() for found in labelled if found)


def _as_prose(answer: str, schema: dict[str, Any] | None) -> str:
    if schema is None and not answer.startswith(("{", "[", "```json")):
        return answer
    try:
        value = read_json(answer)
    except ValueError:
        return answer
    chosen = _chosen_fields(schema or {})
    lines, pending = [], [("", value)]
    while pending:
        name, item = pending.pop()
        members = list(item.items()) if isinstance(item, dict) else [(name, each) for each in _listed(item)]
        stated = [(key, each) for key, each in members if key not in chosen]
        lines.append(" | ".join(_member(key, each) for key, each in stated if _is_datum(each)))
        pending += reversed([member for member in stated if isinstance(member[1], dict | list)])
    return "\n".join(lines)


def _member(key: str, content: object) -> str:
    # The host's schema chose the key, so it is written as code, which the claim check skips.
    name = re.sub(r"[\W\d_]+", " ", key).strip()
    return f"`{name}`: {content}{' cents' * name.endswith('cents')}" if name else str(content)


def _listed(item: Any) -> list[Any]:
    return item if isinstance(item, list) else [item]


def _is_datum(item: Any) -> bool:
    return isinstance(item, str | int | float) and not isinstance(item, bool)


def _chosen_fields(schema: dict[str, Any]) -> set[str]:
    """Fields where the schema offers a choice or a scale. What the model picks there is its own judgement."""
    definitions = schema.get("$defs", {})
    chosen = set()
    for shape in (schema, *definitions.values()):
        for name, field in shape.get("properties", {}).items():
            for option in field.get("anyOf", [field]) if isinstance(field, dict) else ():
                option = definitions.get(option.get("$ref", "").rpartition("/")[2], option)
                if option.keys() & {"enum", "const"} or option.keys() >= {"minimum", "maximum"}:
                    chosen.add(name)
    return chosen
