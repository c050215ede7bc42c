"""Requests as chat-completion bytes. Each message and tool is encoded once and kept in its `memo`."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from enum import IntFlag, auto
from html import escape
from itertools import groupby
from typing import Any

from orjson import dumps

from turnrail.core.calls import Call, ToolSpec
from turnrail.core.messages import Attachment, Message, ModelRequest
from turnrail.models.attachments import PDF, text_of

ADAPTER_EXTRA = "turnrail.langchain"
"""The key of `Call.extra` under which the LangChain adapter keeps what its provider wants back."""

_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_SHORT_ID = re.compile(r"[a-zA-Z0-9]{9}")
_OUR_TAGS = re.compile(r"<(?=\s{0,8}/?\s{0,8}(?:tool_response|tool_call|attached_file)\b)", re.IGNORECASE)


class Dialect(IntFlag):
    """How a server wants the history written."""

    PLAIN = 0
    PROMPTED = auto()
    """Calls and results are text."""
    NO_IMAGES = auto()
    NO_REASONING = auto()
    ALWAYS_REASONING = auto()
    """Every assistant message has a reasoning field, if only an empty one."""
    SHORT_IDS = auto()
    SIGNED_CALLS = auto()
    """A call that another model made carries Google's placeholder signature."""


def encode_messages(request: ModelRequest, dialect: Dialect) -> list[bytes]:
    """The JSON of each wire message, in order."""
    messages = (*request.history, *request.prompt.messages)
    key = int(dialect)
    parts = [each.memo.get(key) or _encode(each, dialect, request.files) for each in messages]
    if dialect & Dialect.PROMPTED:
        parts = _results_joined(messages, parts)
    if request.prompt.system:
        parts.insert(0, _json({"role": "system", "content": request.prompt.system}))
    return parts


def encode_tool(spec: ToolSpec) -> bytes:
    encoded: bytes | None = spec.memo.get("wire")
    if encoded is None:
        encoded = spec.memo["wire"] = dumps({"type": "function", "function": spec.declaration})
    return encoded


def encode_body(messages: Sequence[bytes], tools: Sequence[ToolSpec], options: Mapping[str, Any]) -> bytes:
    offered = b',"tools":[%b]' % b",".join(map(encode_tool, tools)) if tools else b""
    return b"".join((dumps(options)[:-1], offered, b',"messages":[', b",".join(messages), b"]}"))


def call_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """The schema of one call to any of `tools`, for constrained decoding."""
    choices = []
    definitions: dict[str, Any] = {}
    for spec in tools:
        # References are relative to the root, so each tool's definitions move there, under its name.
        parameters = _renamed(spec.parameters, f"{spec.name}_")
        definitions |= {f"{spec.name}_{name}": value for name, value in parameters.pop("$defs", {}).items()}
        properties = {"name": {"type": "string", "enum": [spec.name]}, "arguments": parameters}
        required = list(properties)
        choices.append(
            {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
        )
    schema: dict[str, Any] = choices[0] if len(choices) == 1 else {"anyOf": choices}
    return schema | {"$defs": definitions} if definitions else schema


def calls_as_text(calls: Sequence[Call]) -> str:
    written = dumps([{"name": call.tool, "arguments": call.args} for call in calls]).decode()
    return "<tool_call>" + _OUR_TAGS.sub(r"\\u003c", written) + "</tool_call>"


def _renamed(schema: Any, prefix: str) -> Any:
    if isinstance(schema, list):
        return [_renamed(each, prefix) for each in schema]
    if not isinstance(schema, dict):
        return schema
    renamed = {key: _renamed(value, prefix) for key, value in schema.items()}
    if isinstance(reference := schema.get("$ref"), str):
        renamed["$ref"] = reference.replace("#/$defs/", f"#/$defs/{prefix}")
    return renamed


def _json(value: Any) -> bytes:
    try:
        return dumps(value)
    except TypeError:
        # A lone surrogate, as a wrongly decoded command line gives, has no UTF-8 form.
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _encode(message: Message, dialect: Dialect, files: Mapping[str, bytes]) -> bytes:
    if message.role == "user":
        encoded = _json({"role": "user", "content": _content(message, dialect, files)})
    elif message.role == "assistant":
        encoded = _json(_assistant(message, dialect))
    elif dialect & Dialect.PROMPTED:
        encoded = _json(f"<tool_response>\n{_fenced(message.text)}\n</tool_response>")[1:-1]
    else:
        encoded = _json(
            {"role": "tool", "tool_call_id": _id(message.call_id or "", dialect), "content": message.text}
        )
    if all(each.sha256 in files for each in message.attachments):
        # A copy, because orjson leaves kilobytes of spare room in each result, and these live long.
        encoded = message.memo[int(dialect)] = bytes(memoryview(encoded))
    return encoded


def _results_joined(messages: Sequence[Message], parts: list[bytes]) -> list[bytes]:
    """One user message for each run of results, because chat templates want the roles to alternate."""
    joined: list[bytes] = []
    for results, run in groupby(zip(messages, parts, strict=True), lambda pair: pair[0].role == "tool"):
        encoded = [part for _, part in run]
        joined += [b'{"role":"user","content":"%b"}' % b"\\n".join(encoded)] if results else encoded
    return joined


def _assistant(message: Message, dialect: Dialect) -> dict[str, Any]:
    # The content is never null, which some servers refuse.
    wire: dict[str, Any] = {"role": "assistant", "content": message.text}
    if dialect & Dialect.PROMPTED:
        if message.calls:
            wire["content"] = f"{message.text}\n{calls_as_text(message.calls)}".lstrip()
        return wire
    if message.calls:
        wire["tool_calls"] = [_call(call, dialect) for call in message.calls]
    if dialect & Dialect.ALWAYS_REASONING:
        wire["reasoning_content"] = message.reasoning
    elif message.calls and message.reasoning_field and not dialect & Dialect.NO_REASONING:
        wire[message.reasoning_field] = message.reasoning
    return wire


def _call(call: Call, dialect: Dialect) -> dict[str, Any]:
    # Arguments that did not parse go back as `{}`: servers refuse a history that holds broken JSON.
    function = {"name": call.tool, "arguments": dumps(call.args).decode()}
    wire = {"id": _id(call.id, dialect), "type": "function", "function": function}
    if call.extra and ADAPTER_EXTRA not in call.extra:
        return wire | {"extra_content": call.extra}
    return wire | {"extra_content": _NO_SIGNATURE} if dialect & Dialect.SIGNED_CALLS else wire


def _id(call_id: str, dialect: Dialect) -> str:
    if dialect & Dialect.SHORT_IDS and not _SHORT_ID.fullmatch(call_id):
        return hashlib.sha256(call_id.encode()).hexdigest()[:9]
    return call_id


def _content(message: Message, dialect: Dialect, files: Mapping[str, bytes]) -> str | list[dict[str, Any]]:
    parts = [_part(each, files.get(each.sha256), dialect) for each in message.attachments]
    if message.text:
        parts.append({"type": "text", "text": message.text})
    if all(part["type"] == "text" for part in parts):
        return "\n\n".join(part["text"] for part in parts)
    return parts


def _part(attachment: Attachment, data: bytes | None, dialect: Dialect) -> dict[str, Any]:
    tag = f'attached_file name="{escape(attachment.name)}"'
    if data is None or (is_visual(attachment) and dialect & Dialect.NO_IMAGES):
        return {"type": "text", "text": f"<{tag}/>"}
    if not is_visual(attachment):
        return {"type": "text", "text": f"<{tag}>\n{_fenced(text_of(data))}\n</attached_file>"}
    url = f"data:{attachment.media_type};base64,{base64.b64encode(data).decode()}"
    if attachment.media_type == PDF:
        return {"type": "file", "file": {"filename": attachment.name, "file_data": url}}
    return {"type": "image_url", "image_url": {"url": url}}


def is_visual(attachment: Attachment) -> bool:
    return attachment.media_type == PDF or attachment.media_type.startswith("image/")


def _fenced(text: str) -> str:
    return _OUR_TAGS.sub("&lt;", text)
