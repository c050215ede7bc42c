"""From what a tool returned to an envelope: JSON, within budget, and without secrets."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from turnrail.core.calls import Call, CallStatus, Effect, Envelope, ToolSpec, Trust
from turnrail.core.evidence import Evidence, Fact
from turnrail.core.redaction import Redactor
from turnrail.tools.context import ToolResult, UnusableResult
from turnrail.tools.serialising import json_text, json_value
from turnrail.tools.threads import in_thread
from turnrail.tools.trimming import cut, size_of, trim

# Past this, trimming and redacting take long enough to hold up other turns.
_INLINE_CHARS = 4_000
# The fields in which a tool's own text can stand.
_PASSAGE_TEXTS = {"source", "location", "text", "data"}
_FACT_TEXTS = {"name", "value", "unit", "subject"}


async def envelope_of(call: Call, spec: ToolSpec, returned: Any, secrets: Sequence[str]) -> Envelope:
    result = returned if isinstance(returned, ToolResult) else ToolResult(returned)
    text = json_text(result.value)
    size = len(text) + sum(len(passage.text) for passage in result.evidence)
    if size > spec.max_result_chars and spec.oversize == "fail":
        raise UnusableResult(f"has {size} characters and the limit is {spec.max_result_chars}")
    parts = call, spec, result, text, size, secrets
    return _envelope(*parts) if size <= _INLINE_CHARS else await in_thread(_envelope, *parts)


def _envelope(
    call: Call, spec: ToolSpec, result: ToolResult, text: str, size: int, secrets: Sequence[str]
) -> Envelope:
    value, room = json_value(text), spec.max_result_chars
    untrusted = spec.trust is Trust.UNTRUSTED
    facts = tuple(Fact.model_validate(fact) for fact in result.facts)
    evidence = tuple(
        e.but(untrusted=e.untrusted or untrusted, private=e.private or spec.private) for e in result.evidence
    )
    # This raises for what the ledger could not store, such as a lone surrogate.
    attached = to_json((evidence, facts)).decode()
    spellings = (json_text(secret)[1:-1] for secret in secrets)
    exposed = any(spelling in text or spelling in attached for spelling in spellings)
    if untrusted or exposed or any(e.untrusted for e in evidence):
        if size > 2 * room + _INLINE_CHARS:
            # Redact little more than what stays. The second cut takes any secret that this one splits.
            value, evidence = _within(value, evidence, 2 * room + _INLINE_CHARS)
        redactor = Redactor(secrets, for_model=True)
        if untrusted or exposed:
            value, evidence, facts = _redacted(value, evidence, facts, redactor)
        else:
            evidence = tuple(_clean_passage(e, redactor) if e.untrusted else e for e in evidence)
        size = max(size, size_of(value) + sum(len(e.text) for e in evidence))
    if size > room:
        value, evidence = _within(value, evidence, room)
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
    value: Any, evidence: tuple[Evidence, ...], facts: tuple[Fact, ...], redactor: Redactor
) -> tuple[Any, tuple[Evidence, ...], tuple[Fact, ...]]:
    # The value goes last, so it must be known first: it may give away a secret that a passage repeats.
    redactor.learn(value)
    facts = tuple(_clean_fact(fact, redactor) for fact in facts)
    evidence = tuple(_clean_passage(passage, redactor) for passage in evidence)
    return redactor.value(value, personal=False), evidence, facts


def _clean_passage(passage: Evidence, redactor: Redactor) -> Evidence:
    facts = tuple(_clean_fact(fact, redactor) for fact in passage.facts)
    texts = passage.model_dump(mode="json", include=_PASSAGE_TEXTS)
    return passage.but(facts=facts, **redactor.value(texts, personal=False))


def _clean_fact(fact: Fact, redactor: Redactor) -> Fact:
    return fact.but(**redactor.value(fact.model_dump(include=_FACT_TEXTS), personal=False))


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
