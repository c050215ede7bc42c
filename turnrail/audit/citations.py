"""Which evidence an answer rests on."""

from collections.abc import Sequence

from turnrail.audit.case import Case
from turnrail.audit.draft import Draft
from turnrail.audit.reading import text_of
from turnrail.audit.text import content_terms
from turnrail.core.evidence import Citation, Evidence, EvidenceKind
from turnrail.core.verdict import Issue, IssueCode, Severity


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
    """The few pieces that between them hold the answer's words and values, the fullest first."""
    if not evidence:
        return []
    terms = content_terms(draft.text.lowered)
    figures = {
        draft.text.lowered[value.start : value.end].strip("$€£¥#元")
        for value in draft.values
        if not value.loose
    }
    shares = [
        (
            item,
            (terms & (text := text_of(item)).terms)
            | {figure for figure in figures if figure in text.lowered},
        )
        for item in evidence
    ]
    # One shared word is chance, unless the answer has hardly more.
    least = 1 if len(terms | figures) <= 3 else 2
    chosen: list[Evidence] = []
    while shares := [(item, shared) for item, shared in shares if _enough(item, shared, least, chosen)]:
        best, covered = max(shares, key=lambda share: len(share[1]))
        chosen.append(best)
        shares = [(item, shared - covered) for item, shared in shares]
    return chosen


def _enough(item: Evidence, shared: set[str], least: int, chosen: list[Evidence]) -> bool:
    has_figure = any(not term.isalpha() for term in shared)
    is_result = item.kind in (EvidenceKind.TOOL, EvidenceKind.DATA)
    return has_figure or len(shared) >= (1 if is_result else least + bool(chosen))


def unmarked(used: Sequence[Evidence]) -> list[Issue]:
    numbers = " ".join(f"[{item.number}]" for item in used if item.number)
    return [_unbound("The answer uses evidence and marks none of it.", "", numbers)] if numbers else []


def as_citations(evidence: Sequence[Evidence]) -> tuple[Citation, ...]:
    return tuple(
        Citation(source=item.source, text=item.text, location=item.location, number=item.number)
        for item in evidence
    )


def _unbound(message: str, span: str, evidence: str) -> Issue:
    code = IssueCode.MISSING_FACT_REFERENCE
    return Issue(code=code, severity=Severity.MAJOR, message=message, span=span, evidence=evidence)
