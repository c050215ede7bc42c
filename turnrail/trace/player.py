"""A tape that reads a recording instead of making one."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python
from typing_extensions import TypeForm

from turnrail.core.errors import Fault
from turnrail.core.recording import Entry
from turnrail.trace.differences import Difference, first_difference
from turnrail.trace.tape import Tape, Work, perform

T = TypeVar("T")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Player(Tape):
    """Outside work is never done. A decision is made again and compared; the recorded one then stands.

    A pin is the digest of what a decision comes to once its inputs are masked. That result is no difference.
    """

    def __init__(self, entries: Iterable[Entry], pins: Mapping[str, str]) -> None:
        super().__init__()
        self.differences: list[Difference] = []
        self.digests: dict[str, str] = {}
        self._recorded = {entry.key: entry for entry in entries}
        self._pins = pins

    async def outside(self, key: str, shape: TypeForm[T], work: Work[T]) -> T:
        return self._read(key, shape)

    def rare(self, kind: str, shape: type[T], value: T | None) -> T | None:
        key = f"{self.step}/{kind}/"
        return self._read(key, shape) if key in self._recorded else None

    async def decide(self, key: str, shape: TypeForm[T], work: Work[T]) -> T:
        if entry := self._recorded.get(key):
            try:
                now = {"value": to_jsonable_python(await perform(key, work))}
            except Fault as fault:
                now = {"error": fault.code}
            self._compare(entry, now)
        return self._read(key, shape)

    def _compare(self, entry: Entry, now: dict[str, Any]) -> None:
        then = {"error": entry.error.code} if entry.error else {"value": entry.value}
        if found := first_difference(then, now):
            path, *values = found
            digest = hashlib.sha256(to_json(now)).hexdigest()
            self._differ(entry.key, digest, entry.kind + path.removeprefix("value"), *values)

    def _differ(self, key: str, digest: str, what: str, recorded: Any, replayed: Any) -> None:
        self.digests[key] = digest
        if self._pins.get(key) != digest:
            self.differences.append(Difference.of(self.step, self.state, what, recorded, replayed))

    def _read(self, key: str, shape: TypeForm[T]) -> T:
        kind = key.split("/")[1]
        entry = self._recorded.get(key)
        if entry is None:
            self._differ(key, "missing", kind, "nothing", f"a request for {key}")
            raise Fault("not_recorded", f"The recording has no {key}.")
        if entry.error:
            raise entry.error.fault()
        try:
            value: T = _adapter(shape).validate_python(entry.value)
        except ValidationError as error:
            self._differ(key, "unreadable", kind, entry.value, error.errors()[0]["msg"])
            raise Fault("not_recorded", f"The recording's {key} is damaged.") from None
        return value
