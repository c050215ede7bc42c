"""JSON and JSON Lines. An item of a list is a record, with nested names joined by dots."""

import json
from collections.abc import Iterator
from typing import Any

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk, record
from turnrail.retrieval.readers.decoding import decode

MAX_DEPTH = 64


def read_json(data: bytes) -> Iterator[Chunk]:
    text = decode(data)
    return _records(_parse(text, 0), "", 0) if text.strip() else iter(())


def read_json_lines(data: bytes) -> Iterator[Chunk]:
    for number, line in enumerate(decode(data).split("\n"), 1):
        if line.strip():
            yield from record(_fields(_parse(line, number - 1), "", 0), f"line {number}")


def _parse(text: str, lines_before: int) -> Any:
    try:
        # Numbers stay as they are written: 12.50 keeps its zero and a long id its digits.
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {lines_before + error.lineno} is not valid JSON ({error.msg}); fix it."
        ) from None
    except RecursionError:
        raise _too_deep() from None


def _records(value: Any, path: str, depth: int) -> Iterator[Chunk]:
    """Collections of objects, at the top or inside wrappers, give one record for each object."""
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from record(
                _fields(item, "", depth), f"{path}, item {number}" if path else f"item {number}", path
            )
        return
    fields = value if isinstance(value, dict) else {"": value}
    inner = {key: item for key, item in fields.items() if _is_collection(item)}
    if depth and len(inner) < len(fields):
        inner = {}  # Below the top, an object with values of its own is one record.
    own = {key: item for key, item in fields.items() if key not in inner}
    if own:
        yield from record([("", path), *_fields(own, "", depth)], path)
    for key, item in inner.items():
        yield from _records(item, _joined(path, key), depth + 1)


def _is_collection(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(item, dict) for item in value)
    )


def _fields(value: Any, name: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, _joined(name, key), depth + 1)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for number, item in enumerate(value, 1):
            yield from _fields(item, _joined(name, str(number)), depth + 1)
    else:
        yield name, ", ".join(map(_scalar, value if isinstance(value, list) else [value]))


def _scalar(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}"[-200:] if path else key[-200:]


def _too_deep() -> InputError:
    return InputError(f"It is nested more than {MAX_DEPTH} levels deep; flatten it.")
