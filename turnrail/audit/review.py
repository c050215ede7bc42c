"""One audit: form, then facts and references, then claims."""

import asyncio
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from turnrail.audit.case import Case
from turnrail.audit.structure import structural_issue
from turnrail.core.evidence import Evidence
from turnrail.core.recording import Spans
from turnrail.core.setup import AuditSettings
from turnrail.core.states import Actor, SpanName
from turnrail.core.verdict import Issue, Verdict

if TYPE_CHECKING:
    from turnrail.prompts.asking import Asker

T = TypeVar("T")

_INLINE_CHARS = 30_000
"""Up to this size the checks take a few milliseconds, and run on the event loop."""


async def review(case: Case, settings: AuditSettings, asker: "Asker | None", span: Spans) -> Verdict:
    """Pure but for `asker`, whose faults pass through: an audit that could not be done is never a pass."""
    answer = case.answer.strip()
    with span(SpanName.CHECK_FACTS) as facts_span:
        if issue := structural_issue(answer, case.output):
            facts_span.set(issues=[issue.code])
            return Verdict(issues=(issue,))
        if not case.grounded:
            return Verdict()
        await _load("turnrail.audit.facts.check")
        from turnrail.audit import citations
        from turnrail.audit.draft import Draft
        from turnrail.audit.evidence.grounds import Grounds
        from turnrail.audit.facts.check import check_facts

        draft, grounds = Draft(answer, case.output), Grounds(case)
        marked, issues = citations.marked_evidence(draft, case)
        if settings.facts:
            issues += await _computed(case, lambda: check_facts(draft, grounds))
        facts_span.set(issues=[issue.code for issue in issues])
    mode = settings.claims or ("model" if settings.has_judge or case.can_judge else "lexical")
    failed: list[Issue] = []
    quoted: list[Evidence] = []
    if mode == "lexical":
        with span(SpanName.CHECK_CLAIMS, mode=mode) as claims_span:
            await _load("turnrail.audit.claims.lexical")
            from turnrail.audit.claims.lexical import check_wording

            failed = await _computed(case, lambda: check_wording(draft, grounds))
            claims_span.set(failed=len(failed))
    elif mode == "model" and not issues:  # A draft that is already rejected is not worth two model calls.
        from turnrail.audit.claims.judging import judge_claims

        assert asker, "claims by model need an asker"
        with span(SpanName.CHECK_CLAIMS, Actor.LLM, mode=mode) as claims_span:
            failed, quoted = await judge_claims(answer, case, asker)
            claims_span.set(failed=len(failed))
    used = (
        marked or quoted or await _computed(case, lambda: citations.supporting_evidence(draft, case.evidence))
    )
    if settings.require_citations and not marked and case.output is None:
        failed += citations.unmarked(used)
    return Verdict(issues=(*issues, *failed), citations=citations.as_citations(used))


async def _load(module: str) -> None:
    """These checks compile many patterns, so they wait for a turn that needs them, and load off the loop."""
    if module not in sys.modules:
        await asyncio.to_thread(import_module, module)


async def _computed(case: Case, work: Callable[[], T]) -> T:
    size = len(case.answer) + sum(len(item.text) for item in case.evidence)
    return work() if size <= _INLINE_CHARS else await asyncio.to_thread(work)
