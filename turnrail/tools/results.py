"""From what a tool returned to an envelope: JSON, within budget, and without secrets."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import orjson
from pydantic import BaseModel
from pydantic_core import to_json, to_jsonable_python

from turnrail.core.calls import Call, CallStatus, Effect, Envelope, ToolSpec, Trust
from turnrail.core.evidence import Evidence, Fact
from turnrail.core.redaction import Redactor
from turnrail.tools.context import ToolResult
from turnrail.tools.threads import in_thread
from turnrail.tools.trimming import cut, size_of, trim

MAX_DEPTH = 64
# Past this, trimming and redacting take long enough to hold up other turns.
_INLINE_CHARS = 4_000
_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY


class UnusableResult(Exception):
    """The tool ran, and what it returned cannot be passed on."""


async def envelope_of(call: Call, spec: ToolSpec, returned: Any, secrets: Sequence[str]) -> Envelope:
    result = returned if isinstance(returned, ToolResult) else ToolResult(returned)
    text = _json_text(result.value)
    size = len(text) + sum(len(passage.text) for passage in result.evidence)
    if size > spec.max_result_chars and spec.oversize == "fail":
        raise UnusableResult(f"has {size} characters and the limit is {spec.max_result_chars}")
    parts = call, spec, result, text, size, secrets
    return _envelope(*parts) if size <= _INLINE_CHARS else await in_thread(_envelope, *parts)


def _envelope(
    call: Call, spec: ToolSpec, result: ToolResult, text: str, size: int, secrets: Sequence[str]
) -> Envelope:
    value, room = orjson.loads(text), spec.max_result_chars
    if text.count("[") + text.count("{") > MAX_DEPTH and _deeper(value, MAX_DEPTH):
        raise UnusableResult(f"is nested more than {MAX_DEPTH} levels deep")
    untrusted = spec.trust is Trust.UNTRUSTED
    facts = tuple(Fact.model_validate(fact) for fact in result.facts)
    evidence = tuple(
        e.but(untrusted=e.untrusted or untrusted, private=e.private or spec.private) for e in result.evidence
    )
    exposed = any(secret in text or any(secret in e.text for e in evidence) for secret in secrets)
    if untrusted or exposed or any(e.untrusted for e in evidence):
        if size > 2 * room + _INLINE_CHARS:
            # Redact little more than what stays. The second cut takes any secret that this one splits.
            value, evidence = _within(value, evidence, 2 * room + _INLINE_CHARS)
        value, evidence, facts = _redacted(value, evidence, facts, Redactor(secrets), untrusted or exposed)
        size = max(size, size_of(value) + sum(len(e.text) for e in evidence))
    if size > room:
        value, evidence = _within(value, evidence, room)
    to_json((evidence, facts))  # Raises for what the ledger could not store, such as a lone surrogate.
    return Envelope.of(
        call,
        CallStatus.OK,
        result=value,
        evidence=evidence,
        facts=facts,
        trimmed=result.trimmed or size > room,
        untrusted=untrusted or any(e.untrusted for e in evidence),
        private=spec.private or any(e.private for e in evidence),
        changed_world=spec.effect is not Effect.READ_ONLY,
    )


def _redacted(
    value: Any, evidence: tuple[Evidence, ...], facts: tuple[Fact, ...], redactor: Redactor, whole: bool
) -> tuple[Any, tuple[Evidence, ...], tuple[Fact, ...]]:
    """Without secrets: everything if `whole`, else only the untrusted passages."""

    def clean(item: Any) -> Any:
        return redactor.value(item, personal=False)

    evidence = tuple(
        e.but(text=clean(e.text), location=clean(e.location), data=clean(e.data))
        if whole or e.untrusted
        else e
        for e in evidence
    )
    if not whole:
        return value, evidence, facts
    return clean(value), evidence, tuple(fact.but(value=clean(fact.value)) for fact in facts)


def _within(value: Any, evidence: tuple[Evidence, ...], room: int) -> tuple[Any, tuple[Evidence, ...]]:
    """The value and the leading passages, which have at least half of the room if they need it."""
    value = trim(value, room - min(sum(len(e.text) for e in evidence), room // 2))
    room -= size_of(value) if evidence else 0
    kept = []
    for passage in evidence:
        if len(passage.text) > room:
            if len(text := cut(passage.text, room)) > 1:
                kept.append(passage.but(text=text, data=None))
            break
        kept.append(passage)
        room -= len(passage.text)
    return value, tuple(kept)


def _json_text(value: Any) -> str:
    try:
        return orjson.dumps(value, _plain, _OPTIONS).decode()
    except orjson.JSONEncodeError:
        return orjson.dumps(_repaired(value, MAX_DEPTH), _plain, _OPTIONS).decode()


def _plain(value: Any) -> Any:
    """One step towards JSON, for a type that orjson does not know."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", fallback=str)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if hasattr(value, "_asdict"):
        return value._asdict()
    if hasattr(value, "keys") and hasattr(value, "__getitem__"):  # A database row is no Mapping.
        return dict(value)
    if isinstance(value, Collection | Iterator):
        return list(value)
    if isinstance(value, float):
        return float(value)
    return to_jsonable_python(value, fallback=str)


def _repaired(value: Any, depth: int) -> Any:
    """The slow way round what orjson refuses: huge integers, lone surrogates and odd keys."""
    if depth < 0:
        raise UnusableResult(f"contains itself or is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else str(value)
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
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
