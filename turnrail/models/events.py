"""Reads the raw bytes of a chat completion. This is the hottest loop in Turnrail."""

import json
from typing import Any

from orjson import JSONDecodeError, loads

from turnrail.core.errors import CONTEXT_OVERFLOW
from turnrail.models.failures import NOT_FOUND, STREAM_BROKEN, Failure, from_response
from turnrail.models.reader import ReplyReader

MAX_EVENT_BYTES = 16 << 20
MAX_STREAM_BYTES = 256 << 20
_REASONING_FIELDS = ("reasoning_content", "reasoning")
_SEAM = b"}\n\ndata: {"


class EventParser:
    """Takes each network read, and hands the reader its text in one piece."""

    def __init__(self, reader: ReplyReader) -> None:
        self.done = False
        self.events = 0
        self._reader = reader
        self._rest: list[bytes] = []
        self._stray: list[bytes] = []
        self._size = self._unread = 0
        self.began = False
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._field = ""
        self._half = ""
        self._has_halves = False

    @property
    def finishing(self) -> bool:
        return bool(self._reader.finish_reason)

    def feed(self, data: bytes) -> bool:
        """Whether the read brought more than a keep-alive."""
        self._size += len(data)
        self._unread += len(data)
        if self._size > MAX_STREAM_BYTES or self._unread > MAX_EVENT_BYTES:
            raise Failure(STREAM_BROKEN, "the reply is larger than any model writes")
        lines, newline, rest = data.rpartition(b"\n")
        if not newline:
            self._rest.append(data)
            return not data.isspace()
        if self._rest:
            lines = b"".join([*self._rest, lines])
        self._rest = [rest] if rest else []
        try:
            return self._lines(lines)
        except (AttributeError, TypeError, KeyError, ValueError) as error:
            raise Failure(STREAM_BROKEN, "an event is not part of a chat completion") from error
        finally:
            self._flush()

    def finish(self) -> None:
        """The response has ended. Raises unless it held a whole reply."""
        if self._rest and not self.done:
            try:
                self.feed(b"\n")
            except Failure as failure:
                if failure.said or not self._reader.finish_reason:
                    raise
        if self._stray and not self.began:
            # Some servers ignore `stream` and send the completion, or an error, as one document.
            document = b" ".join(self._stray).strip()
            if not document.startswith((b"{", b"[")):
                raise Failure(
                    NOT_FOUND, f"the reply is no chat completion: {document[:80].decode(errors='replace')}"
                )
            self.feed(b"data: %b\ndata: [DONE]\n" % document)
        if not self._reader.finish_reason:
            if not self.began and (self.done or not self.events):
                raise Failure(
                    CONTEXT_OVERFLOW, "the stream was empty, as some servers' is when the prompt is too long"
                )
            if not self.done:
                raise Failure(STREAM_BROKEN, "the stream ended before the reply did")

    def _lines(self, lines: bytes) -> bool:
        alive = False
        # A run of events is parsed as one JSON list. No JSON string holds a raw newline, but a comment
        # may end like an event.
        if not lines.startswith(b":") and b"\n:" not in lines:
            lines = lines.replace(_SEAM, b"},{")
        for line in lines.split(b"\n"):
            if line.startswith(b"data:"):
                if payload := line[5:].strip():
                    self._data(payload)
                    alive = True
            elif line.startswith(b"error:"):
                raise from_response(None, self._load(line[6:])[0])
            elif line and not self.began and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                self._stray.append(line)
        if alive:
            self._unread = 0
        return alive

    def _load(self, payload: bytes) -> list[Any]:
        try:
            return loads(b"[%b]" % payload)  # type: ignore[no-any-return]
        except JSONDecodeError:
            pass
        try:
            # orjson refuses half of a surrogate pair, which a server may send when it splits an emoji.
            self._has_halves = True
            return json.loads(b"[%b]" % payload)  # type: ignore[no-any-return]
        except (ValueError, RecursionError):
            failure = from_response(None, payload.decode(errors="replace"))
            if failure.code == CONTEXT_OVERFLOW and not payload.startswith(b"{"):
                raise failure from None
            raise Failure(STREAM_BROKEN, "an event of the stream is not JSON") from None

    def _data(self, payload: bytes) -> None:
        if payload == b"[DONE]":
            self.done = True
            return
        text, events = self._text, self._load(payload)
        self.events += len(events)
        for event in events:
            try:
                choice = event["choices"][0]
                delta = choice["delta"]
                content = delta["content"]
                if len(delta) == 1 and type(content) is str and not choice["finish_reason"]:
                    text.append(content)
                    continue
            except (KeyError, IndexError, TypeError):
                pass
            self._event(event)

    def _event(self, event: Any) -> None:
        if isinstance(event, list) or event.get("error") or event.get("object") == "error":
            raise from_response(None, event)
        reader = self._reader
        if usage := event.get("usage"):
            reader.input_tokens = int(usage.get("prompt_tokens") or 0)
            reader.output_tokens = int(usage.get("completion_tokens") or 0)
        for choice in (event.get("choices") or ())[:1]:
            if delta := choice.get("delta") or choice.get("message"):
                self._delta(delta)
            reader.finish_reason = str(choice.get("finish_reason") or reader.finish_reason)

    def _delta(self, delta: dict[str, Any]) -> None:
        for field in _REASONING_FIELDS:
            if (piece := delta.get(field)) and isinstance(piece, str):
                self._reasoning.append(piece)
                self._field = field
                break
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, str):
            self._text.append(content)
        else:
            self._text += [str(part["text"]) for part in content if part.get("type") == "text"]
        for fragment in delta.get("tool_calls") or ():
            self.began = True
            self._reader.fragments.add(fragment)

    def _flush(self) -> None:
        if self._reasoning:
            self.began = True
            self._reader.add_reasoning(_paired("".join(self._reasoning)), self._field)
            self._reasoning.clear()
        text = "".join(self._text)
        self._text.clear()
        if self._has_halves:
            text, self._half = self._half + text, ""
            if "\ud800" <= text[-1:] <= "\udbff":
                text, self._half = text[:-1], text[-1]
            text = _paired(text)
        if text:
            self.began = True
            self._reader.scanner.feed(text)


def _paired(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
