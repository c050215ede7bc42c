"""One audit, from form to claims."""

from typing import Any

from turnrail.audit.case import Case
from turnrail.audit.structure import structural_issue, without_reasoning
from turnrail.core.evidence import Citation
from turnrail.core.recording import Spans
from turnrail.core.setup import AuditSettings
from turnrail.core.states import SpanName
from turnrail.core.verdict import Verdict

__all__ = ["Case", "review"]


async def review(case: Case, settings: AuditSettings, asker: Any, span: Spans) -> Verdict:
    answer = without_reasoning(case.answer)
    with span(SpanName.CHECK_FACTS):
        if issue := structural_issue(answer, case.output):
            return Verdict(issues=(issue,))
    marked = [e for e in case.evidence if f"[{e.number}]" in answer] or case.evidence[:1]
    return Verdict(citations=tuple(Citation(source=e.source, text=e.text, number=e.number) for e in marked))
