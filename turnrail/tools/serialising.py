"""Whatever a tool returns, as JSON."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import orjson
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from turnrail.tools.context import UnusableResult

_MAX_DEPTH = 64
_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY


def json_text(value: Any) -> str:
    try:
        return orjson.dumps(value, _plain, _OPTIONS).decode()
    except orjson.JSONEncodeError:
        return orjson.dumps(_repaired(value, _MAX_DEPTH), _plain, _OPTIONS).decode()


def json_value(text: str) -> Any:
    value = orjson.loads(text)
    if text.count("[") + text.count("{") > _MAX_DEPTH and _deeper(value, _MAX_DEPTH):
        raise UnusableResult(f"is nested more than {_MAX_DEPTH} levels deep")
    return value


def fields_of(value: Any) -> dict[Any, Any] | None:
    """The fields of a named tuple, dataclass, model, mapping or database row; None for anything else."""
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    is_row = hasattr(value, "keys") and hasattr(value, "__getitem__")  # A database row is no Mapping.
    return dict(value) if is_row or isinstance(value, BaseModel) else None


def _plain(value: Any) -> Any:
    """One step towards JSON, for a type that orjson does not know."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", fallback=str)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if (fields := fields_of(value)) is not None:
        return fields
    if isinstance(value, Collection | Iterator):
        return list(value)
    if isinstance(value, float):
        return float(value)
    return to_jsonable_python(value, fallback=str)


def _repaired(value: Any, depth: int) -> Any:
    """The slow way round what orjson refuses: huge integers, lone surrogates and odd keys."""
    if depth < 0:
        raise UnusableResult(f"contains itself or is nested more than {_MAX_DEPTH} levels deep")
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else str(value)
    if dataclasses.is_dataclass(value):
        value = fields_of(value)
    if isinstance(value, Mapping):
        return {_repaired(str(key), 0): _repaired(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_repaired(item, depth - 1) for item in value]
    return value if value is None or type(value) is float else _repaired(_plain(value), depth - 1)


def _deeper(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        level = [
            child
            for node in level
            if type(node) in (dict, list)
            for child in (node.values() if type(node) is dict else node)
            if type(child) in (dict, list)
        ]
        if not level:
            return False
    return True
