"""What the scripted server puts on the wire, and what it demands of a request."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from turnrail.core.calls import Call
from turnrail.core.messages import Reply
from turnrail.core.tokens import estimate_tokens
from turnrail.testing.script import pieces

_ENVELOPE = {"id": "chatcmpl-scripted", "created": 0, "model": "scripted"}


@dataclass(frozen=True)
class Raw:
    """An HTTP response, sent as it is: bytes, text or a JSON value."""

    body: Any = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Events:
    """A streamed response: bytes to write and seconds to wait."""

    steps: Sequence[bytes | float]
    drop: bool = False


def sse(*events: Mapping[str, Any] | str | bytes | float, drop: bool = False) -> Events:
    """A stream of exactly these events. `drop` then cuts the connection.

    A mapping or text becomes a `data:` line, bytes go as they are, and a number is a pause in seconds.
    """
    return Events([each if isinstance(each, bytes | int | float) else _frame(each) for each in events], drop)


def chunk(finish_reason: str | None = None, **delta: Any) -> dict[str, Any]:
    """One event of a streamed completion, such as `chunk(content="Hi")` or `chunk("stop")`."""
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {**_ENVELOPE, "object": "chat.completion.chunk", "choices": [choice]}


def error(status: int, message: str, code: str) -> Raw:
    return Raw({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


def streamed(reply: Reply, prompt_tokens: int, size: int, delay: float) -> Events:
    steps: list[bytes | float] = [_frame(chunk(role="assistant", content=""))]
    for delta in _deltas(reply, size):
        steps.append(_frame(chunk(**delta)))
        if delay:
            steps.append(delay)
    usage = {**chunk(), "choices": [], "usage": _usage(reply, prompt_tokens)}
    return Events([*steps, _frame(chunk(_finish_reason(reply))), _frame(usage), _frame("[DONE]")])


def whole(reply: Reply, prompt_tokens: int) -> Raw:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message[reply.reasoning_field or "reasoning_content"] = reply.reasoning
    if reply.calls:
        message["tool_calls"] = [_call(call, _arguments(call)) for call in reply.calls]
    choices = [{"index": 0, "message": message, "finish_reason": _finish_reason(reply)}]
    usage = _usage(reply, prompt_tokens)
    return Raw({**_ENVELOPE, "object": "chat.completion", "choices": choices, "usage": usage})


def purpose_of(body: Mapping[str, Any]) -> str:
    """`Model` names a structured reply's schema after what it is for."""
    return str((body.get("response_format") or {}).get("json_schema", {}).get("name", "answer"))


def pairing_problem(messages: Sequence[Mapping[str, Any]]) -> str | None:
    """Why a strict provider would refuse these messages: each call needs one result, straight after it."""
    waiting: set[str] = set()
    for message in messages:
        if message.get("role") == "tool":
            if message.get("tool_call_id") not in waiting:
                return f"The tool message {message.get('tool_call_id')!r} answers no preceding tool call."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        elif calls := message.get("tool_calls"):
            waiting = {call.get("id") for call in calls}
            if len(waiting) < len(calls):
                return "Two tool calls of one message have the same id."
            for call in calls:
                try:
                    orjson.loads(call["function"]["arguments"])
                except (KeyError, orjson.JSONDecodeError):
                    return f"The arguments of the tool call {call.get('id')!r} are not JSON."
    return f"No tool message answers the tool calls {sorted(waiting)}." if waiting else None


def _frame(event: Mapping[str, Any] | str) -> bytes:
    return b"data: %b\n\n" % (event.encode() if isinstance(event, str) else orjson.dumps(event))


def _deltas(reply: Reply, size: int) -> Iterator[dict[str, Any]]:
    for piece in pieces(reply.reasoning, size):
        yield {reply.reasoning_field or "reasoning_content": piece}
    for piece in pieces(reply.text, size):
        yield {"content": piece}
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [{"index": index, **_call(call, "")}]}
        for piece in pieces(_arguments(call), size):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _arguments(call: Call) -> str:
    return orjson.dumps(call.args).decode() if call.unparsed is None else call.unparsed


def _call(call: Call, arguments: str) -> dict[str, Any]:
    extra = {"extra_content": call.extra} if call.extra else {}
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": call.tool, "arguments": arguments},
        **extra,
    }


def _finish_reason(reply: Reply) -> str:
    return "length" if reply.truncated else "tool_calls" if reply.calls else "stop"


def _usage(reply: Reply, prompt_tokens: int) -> dict[str, int]:
    written = "".join([reply.reasoning, reply.text, *map(_arguments, reply.calls)])
    sent = reply.usage.input_tokens or prompt_tokens
    received = reply.usage.output_tokens or estimate_tokens(written)
    return {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
