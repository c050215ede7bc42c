"""How large a piece of a prompt is, in characters and in estimated tokens."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from turnrail.core.calls import ToolSpec
from turnrail.core.messages import Message
from turnrail.core.tokens import attachment_tokens, estimate_tokens

_FRAME_TOKENS = 8  # the role marks around a message, call or tool


@dataclass(slots=True)
class Size:
    chars: int = 0
    tokens: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.chars + other.chars, self.tokens + other.tokens)

    def __sub__(self, other: "Size") -> "Size":
        return Size(self.chars - other.chars, self.tokens - other.tokens)

    def __mul__(self, share: float) -> "Size":
        return Size(int(self.chars * share), int(self.tokens * share))

    def fits(self, room: "Size") -> bool:
        return self.chars <= room.chars and self.tokens <= room.tokens

    def capped(self, other: "Size") -> "Size":
        return Size(min(self.chars, other.chars), min(self.tokens, other.tokens))


def as_json(value: Any) -> str:
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # an integer beyond 64 bits, or half a surrogate pair
        return json.dumps(value, separators=(",", ":"), default=str)


def text_size(text: str) -> Size:
    return Size(len(text), estimate_tokens(text))


def framed_size(text: str) -> Size:
    return Size(len(text), estimate_tokens(text) + _FRAME_TOKENS)


def tool_size(spec: ToolSpec) -> Size:
    return framed_size(as_json(spec.declaration)) + Size(0, _FRAME_TOKENS)


def messages_size(messages: Iterable[Message]) -> Size:
    chars = tokens = 0
    for message in messages:
        calls = (f"{call.id}{call.tool}{as_json(call.args)}" for call in message.calls)
        for text in (message.text + message.reasoning, *calls):
            chars += len(text)
            tokens += estimate_tokens(text) + _FRAME_TOKENS
        tokens += sum(map(attachment_tokens, message.attachments))
    return Size(chars, tokens)
