"""Claims checked by a model: one call lists them, a second gives verdicts, and we verify its quotes."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator

from turnrail.audit.case import Case
from turnrail.audit.evidence.grounds import describe_call, describe_fact, envelopes_of, evidence_of
from turnrail.audit.evidence.reading import text_of
from turnrail.audit.language.text import Text, content_terms
from turnrail.core.errors import CONTEXT_OVERFLOW, Fault
from turnrail.core.evidence import Evidence
from turnrail.core.verdict import Issue, IssueCode, Severity

if TYPE_CHECKING:
    from turnrail.prompts.asking import Asker

SOURCE_CHARS = 120_000
"""The most evidence that a judge is shown. Each overflow halves what was sent."""
_FEWEST_CHARS = 2_000
_EARLIER_SOURCES = 8
_ELLIPSIS = re.compile(r"\.{3}|…|\n")
_DASH = re.compile("[\u2010-\u2015\u2212]")
_ESCAPE = re.compile(r"\\[nrt]|&lt;|&#91;")
# Punctuation goes, but not from between digits: 1.5 is no quote of 15.
_NOISE = re.compile(r"(?<!\d)[\W_]+|[\W_]+(?!\d)")


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Claims(_Shape):
    claims: list[str]


class Finding(_Shape):
    claim: int
    quote: str
    verdict: Literal["grounded", "contradicted", "unsupported"]


class Findings(_Shape):
    verdicts: list[Finding]


class Source(NamedTuple):
    kind: str
    text: str
    evidence: Evidence | None = None


async def judge_claims(answer: str, case: Case, asker: "Asker") -> tuple[list[Issue], list[Evidence]]:
    """The claims that fail, and the evidence that was quoted for the others."""
    listed = await asker("claim_extraction", {"question": case.question, "answer": answer}, Claims)
    claims = list(dict.fromkeys(claim.strip() for claim in listed.claims if claim.strip()))
    if not claims:
        return [], []
    sources = _sources(case, content_terms(" ".join(claims).lower()))
    findings = await _ask_verdicts(claims, sources, asker)
    plain = [(_plain(source.text), source) for source in sources]
    issues: list[Issue] = []
    used: list[Evidence] = []
    for finding in findings.verdicts:
        quoted = _quoted(finding.quote, plain)
        if finding.verdict == "grounded" and quoted:
            used += (source.evidence for source in quoted if source.evidence and source.evidence not in used)
        else:
            issues.append(_failed(claims[finding.claim - 1], finding, is_quoted=bool(quoted)))
    return issues, used


async def _ask_verdicts(claims: list[str], sources: list[Source], asker: "Asker") -> Findings:
    numbered = [{"number": number, "text": claim} for number, claim in enumerate(claims, 1)]
    budget = min(SOURCE_CHARS, sum(len(source.text) for source in sources))
    while True:
        try:
            inputs = {"sources": list(_within(sources, budget)), "claims": numbered}
            return await asker("claim_verdict", inputs, _findings_for(len(claims)))
        except Fault as fault:
            budget //= 2
            if fault.code != CONTEXT_OVERFLOW or budget < _FEWEST_CHARS:
                raise


@lru_cache(maxsize=64)
def _findings_for(count: int) -> type[Findings]:
    """A reply that skips a claim is unreadable, so it is asked for again and can never pass."""

    class Verdicts(Findings):
        @model_validator(mode="after")
        def _complete(self) -> Self:
            if {finding.claim for finding in self.verdicts} != set(range(1, count + 1)):
                raise ValueError(f"give one verdict for each claim from 1 to {count}")
            return self

    return Verdicts


def _sources(case: Case, terms: set[str]) -> list[Source]:
    """The likeliest to matter first, since the end may be cut."""

    def relevance(item: Evidence) -> int:
        return len(terms & text_of(item).terms)

    sources = [
        Source("user", case.question),
        *(Source("call", describe_call(call)) for call in case.envelopes),
    ]
    for item in sorted(case.evidence, key=relevance, reverse=True):
        sources.append(Source(item.kind, _wording(item), item))
    sources += Source("instructions", case.instructions), Source("earlier", case.summary)
    earlier: list[tuple[int, int, str]] = []
    for exchange in case.earlier:
        if "audit.passages" not in exchange.memo:
            texts = [
                exchange.question,
                *map(describe_call, envelopes_of(exchange)),
                *map(_wording, evidence_of(exchange)),
            ]
            exchange.memo["audit.passages"] = [(text, Text(text).terms) for text in texts]
        earlier += [(len(terms & own), len(earlier), text) for text, own in exchange.memo["audit.passages"]]
    sources += (Source("earlier", text) for *_, text in sorted(earlier, reverse=True)[:_EARLIER_SOURCES])
    return [source for source in sources if source.text]


def _wording(item: Evidence) -> str:
    return "\n".join(filter(None, [item.location, item.text, *map(describe_fact, item.facts)]))


def _within(sources: list[Source], budget: int) -> Iterator[dict[str, str]]:
    for source in sources:
        if budget > 0:
            yield {"kind": source.kind, "text": source.text[:budget]}
        budget -= len(source.text)


def _plain(text: str) -> str:
    text = _DASH.sub("-", unicodedata.normalize("NFKC", text))
    return _NOISE.sub("", _ESCAPE.sub(" ", text).casefold())


def _quoted(quote: str, sources: list[tuple[str, Source]]) -> list[Source]:
    """The sources that hold the pieces of a quote; none, if any piece is made up or it says nothing."""
    if not content_terms(quote.lower()) and not any(character.isdigit() for character in quote):
        return []
    found = []
    for piece in filter(None, map(_plain, _ELLIPSIS.split(quote))):
        holders = [source for text, source in sources if piece in text]
        if not holders:
            return []
        found.append(max(holders, key=lambda source: source.evidence is not None))
    return found


def _failed(claim: str, finding: Finding, *, is_quoted: bool) -> Issue:
    contradicted = finding.verdict == "contradicted"
    if finding.verdict == "grounded":
        message = "The judge's quote for this claim is not in the evidence."
    else:
        message = f"The evidence {'contradicts' if contradicted else 'does not support'} this claim."
    return Issue(
        code=IssueCode.CLAIM_GROUNDING_FAILED,
        severity=Severity.CRITICAL if contradicted else Severity.MAJOR,
        message=message,
        span=claim,
        evidence=finding.quote if is_quoted else "",
    )
