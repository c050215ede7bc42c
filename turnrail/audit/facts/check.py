"""The fact check: each value, switch and status in the answer, against the evidence and its own record."""

from collections.abc import Iterator
from itertools import chain, islice

import orjson

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.grounds import Grounds
from turnrail.audit.evidence.reading import data_of
from turnrail.audit.evidence.sources import Field
from turnrail.audit.facts.arithmetic import Working
from turnrail.audit.facts.declared import missing_facts
from turnrail.audit.facts.lookup import Lookup, mismatch
from turnrail.audit.facts.records import Clause, clauses
from turnrail.audit.facts.states import Statuses
from turnrail.audit.facts.switches import asserted_switches, switches_off
from turnrail.audit.values.value import Value
from turnrail.core.evidence import FactKind
from turnrail.core.verdict import Issue

MAX_ISSUES = 20
"""A verdict names at most this many wrong values, which also bounds the search for arithmetic."""


def check_facts(draft: Draft, grounds: Grounds) -> list[Issue]:
    evidence = grounds.case.evidence
    issues = list(missing_facts(draft, evidence))
    if draft.values or any(data_of(item) is not None for item in evidence):
        issues += islice(_mismatches(draft, grounds), MAX_ISSUES)
    return list({(issue.code, issue.span, issue.message): issue for issue in issues}.values())


def _mismatches(draft: Draft, grounds: Grounds) -> Iterator[Issue]:
    working = Working(draft.text, grounds)
    lookup = Lookup(draft, grounds, working)
    switches, statuses = switches_off(grounds.found, draft), Statuses(draft, grounds)
    nowhere: list[tuple[Value, Clause]] = []
    for clause in clauses(draft, grounds.found.names, grounds.case.question):
        for value in clause.values:
            outcome = lookup.check(value, clause)
            if isinstance(outcome, Issue):
                yield outcome
            elif not outcome:
                nowhere.append((value, clause))
        if grounds.found.fields:
            for field in chain(asserted_switches(draft, clause, switches), statuses.misstated(clause)):
                yield _contradicted(field, draft.span(*clause.range))
    # A total may come before its parts, so arithmetic waits until all the direct values are known.
    for value, clause in nowhere:
        if not working.explains(value, clause.sentence):
            yield lookup.unsupported(value, clause)


def _contradicted(field: Field, span: str) -> Issue:
    held = field.content if isinstance(field.content, str) else orjson.dumps(field.content).decode()
    return mismatch(f"The evidence gives {field.key} as {held}.", FactKind.TEXT, span, f"{field.key}: {held}")
