"""Joins the fragments of streamed tool calls, however a server numbers them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from turnrail.models.markup.literals import Malformed, whole_json


@dataclass(slots=True)
class NativeCall:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extra: dict[str, Any] | None = None
    echo: bool = False
    """Only a repeated name began it, so it is a call only if arguments follow."""

    def is_whole(self) -> bool:
        if not self.pieces or not self.pieces[-1].rstrip().endswith("}"):
            return False
        try:
            whole_json("".join(self.pieces))
        except Malformed:
            return False
        return True


class Fragments:
    def __init__(self) -> None:
        self._calls: list[NativeCall] = []
        self._open: dict[Any, NativeCall] = {}

    @property
    def calls(self) -> list[NativeCall]:
        return [call for call in self._calls if call.pieces or (call.name and not call.echo)]

    def add(self, fragment: Mapping[str, Any]) -> None:
        function = fragment.get("function") or {}
        call = self._owner(
            fragment.get("index"), str(fragment.get("id") or ""), str(function.get("name") or "")
        )
        arguments = function.get("arguments")
        if arguments is not None and arguments != "":
            call.pieces.append(arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode())
        if isinstance(extra := fragment.get("extra_content"), dict):
            call.extra = extra

    def _owner(self, index: Any, call_id: str, name: str) -> NativeCall:
        """An index may be absent or reused, so a name that comes again can also begin a call."""
        call = self._open.get(index)
        if call is None and index is None and self._calls and not name:
            call = self._calls[-1]
        another = echo = False
        if call and name and call.name:
            another = name != call.name or bool(call_id and call.id and call_id != call.id)
            echo = not another and call.is_whole()
        if call is None or another or echo:
            call = self._open[index] = NativeCall(echo=echo)
            self._calls.append(call)
        call.id, call.name = call.id or call_id, call.name or name
        return call
