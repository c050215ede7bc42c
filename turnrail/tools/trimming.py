"""Cutting JSON down to a size, so that what is left is still JSON and still true."""

import re
from typing import Any

import orjson

# An object with more keys than this is a collection of records, not one record.
_MAX_RECORD_FIELDS = 40
_PARTIAL_VALUE = re.compile(r"[0-9A-Za-z_.,:/@+=-]{1,200}\Z")
_DROPPED: Any = object()


def size_of(value: Any) -> int:
    """Characters of compact JSON."""
    return len(orjson.dumps(value).decode())


def trim(value: Any, room: int) -> Any:
    """`value` within `room` characters, or None if nothing of it fits.

    A list keeps its first items whole, a record keeps its short fields and shares the rest of the room
    among the long ones, and no number is cut.
    """
    kept = _fitted(value, size_of(value), room)
    return None if kept is _DROPPED else kept


def cut(text: str, room: int) -> str:
    """`text` within `room` characters. It never ends in part of a number or an id, which would be another."""
    if len(text) <= room:
        return text
    head = text[: max(room - 1, 0)]
    if _PARTIAL_VALUE.match(text[len(head)]) and (
        partial := _PARTIAL_VALUE.search(head, max(len(head) - 200, 0))
    ):
        head = head[: partial.start()]
    return f"{head}…" if room > 0 else ""


def _fitted(value: Any, size: int, room: int) -> Any:
    if size <= room:
        return value
    if room < 3:
        return _DROPPED
    if isinstance(value, str):
        return _text(value, room)
    if isinstance(value, list):
        return _leading(value, room - 1) or _DROPPED
    if isinstance(value, dict):
        shorten = _record if len(value) <= _MAX_RECORD_FIELDS else _collection
        return shorten(value, room - 1) or _DROPPED
    return _DROPPED


def _text(text: str, room: int) -> str:
    length = room - 2
    # Escapes make the JSON longer than the text.
    while (size := size_of(kept := cut(text, length))) > room:
        length = min(length - 1, len(kept) * room // size)
    return kept


def _leading(items: list[Any], room: int) -> list[Any]:
    kept: list[Any] = []
    for item in items:
        size = size_of(item)
        if size + 1 > room:
            if not kept and (first := _fitted(item, size, room - 1)) is not _DROPPED:
                kept.append(first)
            break
        kept.append(item)
        room -= size + 1
    return kept


def _record(fields: dict[str, Any], room: int) -> dict[str, Any]:
    sizes = {key: size_of(value) for key, value in fields.items()}
    kept = {}
    for done, key in enumerate(sorted(fields, key=sizes.__getitem__)):
        label = size_of(key) + 2
        value = _fitted(fields[key], sizes[key], room // (len(fields) - done) - label)
        if value is _DROPPED and sizes[key] + label <= room:
            value = fields[key]
        if value is not _DROPPED:
            kept[key] = value
            room -= label + size_of(value)
    return {key: kept[key] for key in fields if key in kept}


def _collection(entries: dict[str, Any], room: int) -> dict[str, Any]:
    kept = {}
    for key, value in entries.items():
        if len(key) + 5 <= room and (size := size_of({key: value}) - 1) <= room:
            kept[key] = value
            room -= size
    first = next(iter(entries))
    return kept or _record({first: entries[first]}, room)
