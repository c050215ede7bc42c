"""Which evidence an answer rests on."""

import re
from collections.abc import Sequence

from turnrail.audit.case import Case
from turnrail.audit.draft import Draft
from turnrail.audit.evidence.grounds import describe_fact
from turnrail.audit.evidence.reading import text_of
from turnrail.audit.language.text import Text
from turnrail.core.evidence import Citation, Evidence, EvidenceKind
from turnrail.core.verdict import Issue, IssueCode, Severity

_FIGURE = re.compile(r"[0-9][0-9]*(?:,[0-9]{3})*(?:\.[0-9]*[1-9])?")


def marked_evidence(draft: Draft, case: Case) -> tuple[list[Evidence], list[Issue]]:
    """What the answer's markers point at, and an issue for each that points at nothing."""
    if not draft.markers:
        return [], []
    # A follow-up with no numbered evidence of its own can only mean the last turn's.
    latest = (
        case.evidence
        if any(item.number for item in case.evidence) or not case.earlier
        else case.earlier[-1].evidence
    )
    numbered = {item.number: item for item in latest if item.number}
    marked: dict[int, Evidence] = {}
    issues = []
    for marker in dict.fromkeys(draft.markers):
        if all(number in numbered for number in marker.numbers):
            marked |= {number: numbered[number] for number in marker.numbers}
        elif marker.text not in case.question and not any(marker.text in item.text for item in case.evidence):
            issues.append(_unbound(f"{marker.text} points at no evidence.", marker.text, ""))
    return list(marked.values()), issues


def supporting_evidence(draft: Draft, evidence: Sequence[Evidence]) -> list[Evidence]:
    """The few pieces that between them hold the answer's words and figures, the fullest first."""
    if not evidence:
        return []
    terms = {term for statement in draft.statements for term in statement.terms}
    # Figures are the same in both languages, which words are not.
    figures = _figures(draft.text.raw)
    if draft.text.has_chinese:
        figures |= {f"{value.amount:g}" for value in draft.values if value.numeric and not value.loose}
    if not terms and not figures:
        return []
    shares = [(item, _shared(terms, figures, text_of(item))) for item in evidence]
    chosen: list[Evidence] = []
    # One shared word is chance, unless the answer has hardly more.
    least = 1 if len(terms) <= 3 else 2
    while shares := [(item, shared) for item, shared in shares if _is_enough(item, shared, least)]:
        best, covered = max(shares, key=lambda share: len(share[1]))
        chosen.append(best)
        shares, least = [(item, shared - covered) for item, shared in shares], 2
    return chosen


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text)}


def _shared(terms: set[str], figures: set[str], text: Text) -> set[str]:
    return (terms & text.terms) | (figures & _figures(text.raw) if figures else set())


def _is_enough(item: Evidence, shared: set[str], least: int) -> bool:
    is_result = item.kind in (EvidenceKind.TOOL, EvidenceKind.DATA)
    return len(shared) >= (1 if is_result else least) or any(not term.isalpha() for term in shared)


def unmarked(used: Sequence[Evidence]) -> list[Issue]:
    numbers = " ".join(f"[{item.number}]" for item in used if item.number)
    return [_unbound("The answer uses evidence and marks none of it.", "", numbers)] if numbers else []


def as_citations(evidence: Sequence[Evidence]) -> tuple[Citation, ...]:
    return tuple(
        Citation(
            source=item.source,
            text=item.text or " ".join(map(describe_fact, item.facts)),
            location=item.location,
            number=item.number,
        )
        for item in evidence
    )


def _unbound(message: str, span: str, evidence: str) -> Issue:
    code = IssueCode.MISSING_FACT_REFERENCE
    return Issue(code=code, severity=Severity.MAJOR, message=message, span=span, evidence=evidence)
