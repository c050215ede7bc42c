"""The fact check: every value in the answer, against the evidence and its own record."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from turnrail.audit import declared
from turnrail.audit.arithmetic import MAX_OPERANDS, Figures, follows, is_gap
from turnrail.audit.draft import Draft
from turnrail.audit.fields import asserted_switches, mislabelled, switches_off
from turnrail.audit.grounds import Grounds
from turnrail.audit.reading import may_hold_switches
from turnrail.audit.records import Subject, clauses
from turnrail.audit.sources import Entry, Sources
from turnrail.audit.states import Statuses, may_hold_stages
from turnrail.audit.stopwords import STOPWORDS
from turnrail.audit.text import Range, key_words, stem
from turnrail.audit.value import Value
from turnrail.core.evidence import FactKind
from turnrail.core.verdict import Issue, IssueCode, Severity

MAX_ISSUES = 20
"""A verdict names at most this many wrong values, which also bounds the search for arithmetic."""

_COMMON = 200
"""A value that the evidence holds this often is taken to fit any record, which keeps the check linear."""
_HEDGE = re.compile(
    r"(?:\b(?:about|around|approximately|approx\.|roughly|nearly|almost|over|under|than|close to|some)"
    r"|[~约近]|超过|不到) ?$"
)
_HEDGE_AFTER = re.compile(r"\+|[多余]|左右| or so")
_COMPARED = re.compile(r"[ *]+(?:more|less|extra|[a-z]+er) than")
_SCALE = re.compile(r"(?:out of(?: a possible)?|scale of(?: 1 to)?|满分为?) ?$")
_LAST_DIGITS = re.compile(r"(?:ending(?: in| with)?|ends (?:in|with)|digits(?: are)?:?|尾号为?|[*•]) ?$")


class Claimed(NamedTuple):
    """A value in its context."""

    value: Value
    sentence: Range
    neighbours: list[Value]
    subject: Subject


def check_facts(draft: Draft, grounds: Grounds) -> list[Issue]:
    issues = list(declared.missing_facts(draft, grounds.case.evidence))
    if draft.values or any(
        may_hold_switches(item) or may_hold_stages(item.text) for item in grounds.case.evidence
    ):
        issues += islice(_FactCheck(draft, grounds).issues(), MAX_ISSUES)
    return list({(issue.code, issue.span, issue.message): issue for issue in issues}.values())


class _FactCheck:
    def __init__(self, draft: Draft, grounds: Grounds) -> None:
        self._draft = draft
        self._grounds = grounds
        self._ranges = declared.ranged_facts(grounds.case.evidence)
        self._figures: dict[Sources, Figures] = {}
        self._supported: list[Value] = []

    def issues(self) -> Iterator[Issue]:
        draft, found = self._draft, self._grounds.found
        switches, statuses = switches_off(found, draft), Statuses(draft, self._grounds)
        unexplained: list[tuple[Claimed, int]] = []
        for clause in clauses(draft, found.names, self._grounds.case.question):
            for value in clause.values:
                claimed = Claimed(value, clause.sentence, clause.values, clause.subject)
                outcome = self._check(claimed)
                if isinstance(outcome, Issue):
                    yield outcome
                elif not outcome and not self._is_excused(claimed):
                    unexplained.append((claimed, len(self._supported)))
            for field in asserted_switches(draft, clause, switches) if switches else ():
                state = "null" if field.content is None else str(field.content).lower()
                message = f"The answer asserts {field.key}, which is {state} in the evidence."
                yield _mismatch(message, FactKind.TEXT, draft.span(*clause.range), f"{field.key}: {state}")
            for field in statuses.misstated(clause):
                message, held = (
                    f"The evidence gives {field.key} as {field.content}.",
                    f"{field.key}: {field.content}",
                )
                yield _mismatch(message, FactKind.TEXT, draft.span(*clause.range), held)
        # A total may come before its parts, so arithmetic waits until all the direct values are known.
        derived: list[Value] = []
        for claimed, position in unexplained:
            value = claimed.value
            near = self._supported[max(0, position - MAX_OPERANDS // 2) : position + MAX_OPERANDS // 4]
            shown = [*self._asked, *near, *derived[-2:]]
            starts = self._known if _COMPARED.match(draft.text.lowered, value.end) else self._asked
            if follows(value, shown, self._known) or is_gap(value, starts, self._known):
                derived.append(value)
            else:
                span, rival = draft.span(value.start, value.end), self._rival(claimed)
                yield _mismatch(f"The evidence does not support {span}.", value.kind, span, rival)

    def _check(self, claimed: Claimed) -> Issue | bool:
        """True for a supported value, an issue for a misused one, and False for one that is nowhere."""
        value = claimed.value
        wrong: Issue | bool = False
        for reading in ((value,), *value.otherwise):
            outcomes = [self._look_up(each, claimed) for each in reading]
            if all(outcome is True for outcome in outcomes):
                if not value.loose or value.amount > 1:
                    self._supported += reading
                return True
            wrong = wrong or next((outcome for outcome in outcomes if isinstance(outcome, Issue)), False)
        return wrong

    def _look_up(self, value: Value, claimed: Claimed) -> Issue | bool:
        found = self._grounds.found
        outcome = self._attached(found.matches(value), claimed)
        if outcome is True:
            return True
        if self._ranges and (ranged := self._in_range(value, claimed)):
            return ranged
        if self._grounds.given.holds(value) and not (outcome and self._is_only_an_argument(value)):
            return True
        if value.numeric and self._attached(self._loosely(found, value), claimed) is True:
            return True
        if outcome or (claimed.value.loose and not self._is_counted(claimed.value)):
            return outcome
        return any(
            sources.holds(value) or (value.numeric and next(self._loosely(sources, value), None))
            for sources in self._grounds.background()
        )

    def _is_only_an_argument(self, value: Value) -> bool:
        """An amount passed for one record does not vouch for another's."""
        return value.numeric and all(entry.field for entry in self._grounds.given.matches(value))

    def _attached(self, entries: Iterator[Entry], claimed: Claimed) -> Issue | bool:
        value, subject = claimed.value, claimed.subject
        objection = None
        for count, entry in enumerate(entries):
            if count == _COMMON:
                return True
            if mention := subject.objector(entry, value.start):
                objection = objection or (
                    f"belongs to another record than {mention.label}",
                    self._own(entry, claimed),
                )
            elif label := mislabelled(self._draft, value, entry):
                objection = ("does not fit the field that holds it", label)
            else:
                subject.settle(entry)
                return True
        if objection is None or (value.loose and not self._is_counted(value)):
            return False
        span = self._draft.span(value.start, value.end)
        return _mismatch(f"{span} {objection[0]}.", value.kind, span, objection[1])

    def _own(self, misused: Entry, claimed: Claimed) -> str:
        """What the record that the answer names really holds in that field."""
        path = misused.field and misused.field.path
        own = (
            entry.shown()
            for entry in self._grounds.found.entries
            if (entry.field and entry.field.path) == path
            and entry.value.kind is misused.value.kind
            and not claimed.subject.objector(entry, claimed.value.start)
        )
        return next(own, misused.shown())

    def _loosely(self, sources: Sources, value: Value) -> Iterator[Entry]:
        """Matches for a number that is hedged, is the end of an identifier, or is worked out from data."""
        lowered = self._draft.text.lowered
        before = max(0, value.start - 16), value.start
        if _HEDGE.search(lowered, *before) or _HEDGE_AFTER.search(lowered, value.start, value.end + 6):
            yield from sources.matches(value, slack=_hedged_reach(value))
        if _LAST_DIGITS.search(lowered, *before):
            digits = lowered[value.start : value.end]
            yield from (entry for entry in sources.entries if entry.value.key.endswith(digits))
        if sources.fields:
            if sources not in self._figures:
                self._figures[sources] = Figures(sources)
            yield from self._figures[sources].matches(value)

    def _in_range(self, value: Value, claimed: Claimed) -> Issue | bool:
        sentence = self._draft.text.lowered[slice(*claimed.sentence)]
        fact, named = declared.range_for(value, sentence, self._ranges)
        if fact is None or claimed.value.loose:
            return False
        if declared.is_within(value, fact):
            return fact.value is None
        is_given = self._grounds.given.holds(value)
        if is_given and (not named or declared.is_disowned(sentence, claimed.neighbours, fact)):
            return False
        if not named and any(sources.holds(value) for sources in self._grounds.background()):
            return False
        span = self._draft.span(claimed.value.start, claimed.value.end)
        return Issue(
            code=IssueCode.NUMERIC_OUT_OF_RANGE,
            severity=Severity.CRITICAL,
            message=f"{span} is outside the range of {fact.name}.",
            fact_kind=fact.kind or value.kind,
            span=span,
            evidence=declared.describe_fact(fact),
        )

    def _is_excused(self, claimed: Claimed) -> bool:
        """Whether a value that is nowhere states no fact: the top of a scale, a word count, "two reasons"."""
        value, lowered = claimed.value, self._draft.text.lowered
        if value.amount in (5, 10, 100) and _SCALE.search(lowered, max(0, value.start - 24), value.start):
            return True
        return (value.loose or value.noun == "words") and not self._is_counted(value)

    def _is_counted(self, value: Value) -> bool:
        """Whether the evidence has its own figure for what this value counts."""
        return (value.amount > 1 or not value.numeric or value.unit is not None) and _sort(
            value
        ) in self._sorts

    @cached_property
    def _sorts(self) -> set[str]:
        found = self._grounds.found
        lists = (key_words(field.key) for field, _ in found.collections if field.owner)
        return (
            {_sort(entry.value) for entry in found.entries} | {stem(name[-1]) for name in lists if name}
        ) - {""}

    def _rival(self, claimed: Claimed) -> str:
        """The evidence's value of the same sort, which the answer probably meant."""
        value = claimed.value

        def likeness(entry: Entry) -> tuple[bool, bool, float]:
            other = entry.value
            return (
                _sort(value) == _sort(other),
                other.key[:2] == value.key[:2],
                -abs(other.amount - value.amount),
            )

        entries = (
            entry
            for entry in self._grounds.found.entries
            if _could_be_meant(entry, value) and not claimed.subject.objector(entry, value.start)
        )
        best = max(entries, key=likeness, default=None)
        return best.shown() if best else ""

    @cached_property
    def _asked(self) -> list[Value]:
        said = [entry.value for entry in self._grounds.given.entries if entry.field is None]
        return [value for value in said if not value.loose or value.amount > 1][: MAX_OPERANDS // 2]

    @cached_property
    def _known(self) -> list[Value]:
        """The rates, prices, periods and dates that arithmetic may use unshown."""
        standing = islice(self._grounds.background(), 3)
        entries = chain(self._grounds.found.entries, *(sources.entries for sources in standing))
        useful = (
            entry.value
            for entry in entries
            if entry.value.unit or entry.value.days or "°" in entry.value.noun
        )
        return list(islice(useful, 2 * MAX_OPERANDS))


def _sort(value: Value) -> str:
    """What a value counts or measures, if the text says."""
    if value.unit:
        return f"<{value.unit.dimension}>"
    is_plural = value.noun.endswith("s") and value.noun not in STOPWORDS
    return stem(value.noun) if is_plural or (value.key and value.noun) else ""


def _could_be_meant(entry: Entry, value: Value) -> bool:
    other = entry.value
    if not (value.numeric and other.numeric):
        return value.kind is other.kind
    return _sort(value) == _sort(other) != "" or (entry.field is not None and other.unit is None)


def _hedged_reach(value: Value) -> float:
    """ "About 1,200" may be 1,187, by its trailing zeros, but "about 100" is not 120."""
    step = value.step
    while step < value.amount and round(value.amount / step) % 10 == 0:
        step *= 10
    return min(step, max(value.step * 0.999, value.amount * 0.1))


def _mismatch(message: str, kind: FactKind, span: str, evidence: str) -> Issue:
    return Issue(
        code=IssueCode.EXACT_VALUE_MISMATCH,
        severity=Severity.CRITICAL if evidence else Severity.MAJOR,
        message=message,
        fact_kind=kind,
        span=span,
        evidence=evidence,
    )
