"""Naming where two runs of a turn part."""

import os
from typing import Any

from pydantic_core import to_json

from turnrail.core.record import Record
from turnrail.core.states import State

_CONTEXT = 60


class Difference(Record):
    step: int
    state: State
    what: str
    """The thing that differs, such as `assembly.system`."""
    recorded: str
    replayed: str

    @classmethod
    def of(cls, step: int, state: State, what: str, recorded: Any, replayed: Any) -> "Difference":
        """Long values are cut down to where they first differ."""
        texts = [each if isinstance(each, str) else to_json(each).decode() for each in (recorded, replayed)]
        parting = len(os.path.commonprefix(texts))  # noqa: RUF071 (these are not paths)
        start, end = max(0, parting - _CONTEXT), parting + 2 * _CONTEXT
        then, now = (f"{'…' * bool(start)}{text[start:end]}{'…' * (end < len(text))}" for text in texts)
        return cls(step=step, state=state, what=what, recorded=then, replayed=now)

    def __str__(self) -> str:
        return (
            f"step {self.step} ({self.state}), {self.what}: recorded {self.recorded!r}, now {self.replayed!r}"
        )


def first_difference(recorded: Any, replayed: Any, path: str = "") -> tuple[str, Any, Any] | None:
    """The path of the first part in which two JSON values differ, with that part of each."""
    if recorded == replayed:
        return None
    parts: list[tuple[str, Any, Any]] = []
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        parts = [(f"{path}.{key}", recorded.get(key), replayed.get(key)) for key in recorded | replayed]
    elif isinstance(recorded, list) and isinstance(replayed, list):
        pairs = enumerate(zip(recorded, replayed, strict=False))
        parts = [(f"{path}[{index}]", then, now) for index, (then, now) in pairs]
    for inner, then, now in parts:
        if found := first_difference(then, now, inner):
            return found
    return path.lstrip("."), recorded, replayed
