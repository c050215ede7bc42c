"""Looks one value up in the sources, and says what is wrong with it."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.grounds import Grounds
from turnrail.audit.evidence.sources import Entry, Sources
from turnrail.audit.facts.arithmetic import Working
from turnrail.audit.facts.declared import check_range
from turnrail.audit.facts.labels import mislabelled
from turnrail.audit.facts.records import Clause, Subject
from turnrail.audit.facts.totals import Totals
from turnrail.audit.language.stopwords import STOPWORDS
from turnrail.audit.language.text import key_words, stem
from turnrail.audit.values.value import Value
from turnrail.core.evidence import FactKind
from turnrail.core.verdict import Issue, IssueCode, Severity

_COMMON = 200
"""A value that the evidence holds this often is taken to fit any record, which keeps the check linear."""
_HEDGE = re.compile(
    r"(?:\b(?:about|around|approximately|approx\.|roughly|nearly|almost|over|under|than|close to|some)"
    r"|[~约近]|超过|不到) ?$"
)
_HEDGE_AFTER = re.compile(r"\+|[多余]|左右| or so")
_REMAINDER = re.compile(
    r"\b(?:left|leav(?:es|ing)|remain\w*|available|unused|outstanding|still|another|more|less|fewer|than"
    r"|short|difference|sav(?:e[sd]?|ings?)|(?:up|down|over|under) by|before|after|without|excluding|net)\b"
    r"|[剩还差多少省]|可用"
)
_SCALE = re.compile(r"(?:out of(?: a possible)?|scale of(?: 1 to)?|满分为?) ?$")
_LAST_DIGITS = re.compile(r"(?:ending(?: in| with)?|ends (?:in|with)|digits(?: are)?:?|尾号为?|[*•]) ?$")


Outcome = Issue | bool
"""True for a value that needs nothing more, an issue for a misused one, and False for one that is nowhere."""


class Lookup:
    def __init__(self, draft: Draft, grounds: Grounds, working: Working) -> None:
        self._draft, self._grounds, self._working = draft, grounds, working
        self._totals = cache(Totals)

    def check(self, value: Value, clause: Clause) -> Outcome:
        """One reading of the value is enough, if all its parts are supported."""
        misused: Issue | None = None
        for reading in value.readings:
            outcomes = [self._look_up(part, value, clause) for part in reading]
            if outcomes.count(True) == len(outcomes):
                for part in reading:
                    self._working.add(part, value.start)
                return True
            misused = misused or next((each for each in outcomes if isinstance(each, Issue)), None)
        return misused or self._states_no_fact(value)

    def _look_up(self, part: Value, value: Value, clause: Clause) -> Outcome:
        """This turn's evidence, then declared ranges, the user and the calls, and last the background."""
        grounds = self._grounds
        outcome = self._in_own_record(grounds.found.matches(part), value, clause.subject)
        if outcome is True:
            return True
        if grounds.ranges and not value.loose:
            span = self._draft.span(value.start, value.end)
            if ranged := check_range(part, span, clause, self._draft.text, grounds):
                return ranged
        given = list(grounds.given.matches(part))
        # An amount that a call was given for one record does not vouch for another's.
        if given and not (outcome and part.numeric and all(entry.field for entry in given)):
            return True
        if self._in_own_record(self._loosely(grounds.found, part), value, clause.subject) is True:
            return True
        if outcome or self._is_figure_of_speech(value):
            return outcome
        return any(each.holds(part) or next(self._loosely(each, part), None) for each in grounds.background())

    def _in_own_record(self, matches: Iterator[Entry], value: Value, subject: Subject) -> Outcome:
        """Whether some match lies in the record and the field that the answer gives the value to."""
        objection = None
        for count, entry in enumerate(matches):
            if count == _COMMON:
                return True
            if mention := subject.objector(entry, value.start):
                objection = objection or (
                    f"belongs to another record than {mention.label}",
                    self._own(entry, value, subject).shown(),
                )
            elif label := mislabelled(self._draft, value, entry):
                objection = ("does not fit the field that holds it", label)
            else:
                subject.settle(entry)
                return True
        if objection is None or self._is_figure_of_speech(value):
            return False
        fault, evidence = objection
        span = self._draft.span(value.start, value.end)
        return mismatch(f"{span} {fault}.", value.kind, span, evidence)

    def _own(self, misused: Entry, value: Value, subject: Subject) -> Entry:
        """What the record that the answer names really holds in that field."""
        own = (
            entry
            for entry in self._grounds.found.entries
            if entry.path == misused.path
            and entry.value.kind is misused.value.kind
            and not subject.objector(entry, value.start)
        )
        return next(own, misused)

    def _loosely(self, sources: Sources, value: Value) -> Iterator[Entry]:
        """Matches for a number that is hedged, is the end of an identifier, or is worked out from data."""
        if not value.numeric:
            return
        lowered = self._draft.text.lowered
        before = max(0, value.start - 16), value.start
        if _HEDGE.search(lowered, *before) or _HEDGE_AFTER.search(lowered, value.start, value.end + 6):
            yield from sources.matches(value, slack=_hedged_reach(value))
        if _LAST_DIGITS.search(lowered, *before):
            digits = lowered[value.start : value.end]
            yield from (entry for entry in sources.entries if entry.value.key.endswith(digits))
        if sources.fields:
            around = max(0, value.start - 40), value.end + 30
            is_remainder = _REMAINDER.search(lowered, *around) is not None
            yield from self._totals(sources).matches(value, is_remainder=is_remainder)

    def _states_no_fact(self, value: Value) -> bool:
        """The top of a scale, the answer's own length in words, or a figure of speech."""
        lowered = self._draft.text.lowered
        if value.amount in (5, 10, 100) and _SCALE.search(lowered, max(0, value.start - 24), value.start):
            return True
        return self._is_figure_of_speech(value) or (value.noun == "words" and "word" not in self._sorts)

    def _is_figure_of_speech(self, value: Value) -> bool:
        """As in "two reasons". "Two items" is none if the evidence has its own count of items."""
        if not value.loose:
            return False
        is_bare_one = value.numeric and value.amount <= 1 and value.unit is None
        return is_bare_one or _sort(value) not in self._sorts

    @cached_property
    def _sorts(self) -> set[str]:
        """All that the evidence counts or measures."""
        found = self._grounds.found
        lists = (key_words(field.key) for field, _ in found.collections if field.owner)
        sorts = {_sort(entry.value) for entry in found.entries} | {stem(name[-1]) for name in lists if name}
        return sorts - {""}

    def unsupported(self, value: Value, clause: Clause) -> Issue:
        """The issue for a value that is nowhere, with the evidence's value that it probably meant."""

        def likeness(entry: Entry) -> tuple[bool, bool, float]:
            other = entry.value
            distance = abs(other.amount - value.amount)
            return _sort(value) == _sort(other), other.key[:2] == value.key[:2], -distance

        rivals = (
            entry
            for entry in self._grounds.found.entries
            if _could_be_meant(entry, value) and not clause.subject.objector(entry, value.start)
        )
        best, span = max(rivals, key=likeness, default=None), self._draft.span(value.start, value.end)
        return mismatch(
            f"The evidence does not support {span}.", value.kind, span, best.shown() if best else ""
        )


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


def mismatch(message: str, kind: FactKind, span: str, evidence: str) -> Issue:
    return Issue(
        code=IssueCode.EXACT_VALUE_MISMATCH,
        severity=Severity.CRITICAL if evidence else Severity.MAJOR,
        message=message,
        fact_kind=kind,
        span=span,
        evidence=evidence,
    )
