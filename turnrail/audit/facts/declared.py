"""Facts that a tool declared: ranges to stay within, and values that the answer must state."""

from collections.abc import Iterator, Sequence

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.grounds import Grounds, describe_fact
from turnrail.audit.evidence.reading import fact_unit, read_fact
from turnrail.audit.evidence.sources import Sources
from turnrail.audit.facts.records import Clause
from turnrail.audit.language.text import Text, content_terms, is_negated
from turnrail.audit.values.units import comparable, name_terms
from turnrail.audit.values.value import Value
from turnrail.core.evidence import Evidence, Fact, FactKind
from turnrail.core.verdict import Issue, IssueCode, Severity


def check_range(value: Value, span: str, clause: Clause, answer: Text, grounds: Grounds) -> Issue | bool:
    """True if a range admits the value, an issue if it lies outside its range, and False if none applies."""
    sentence = answer.lowered[slice(*clause.sentence)]
    fact, named = _range_for(value, sentence, grounds.ranges)
    if fact is None:
        return False
    if _is_within(value, fact):
        return fact.value is None
    if grounds.given.holds(value) and (not named or _is_disowned(sentence, clause.values, fact)):
        return False
    if not named and any(sources.holds(value) for sources in grounds.background()):
        return False
    return Issue(
        code=IssueCode.NUMERIC_OUT_OF_RANGE,
        severity=Severity.CRITICAL,
        message=f"{span} is outside the range of {fact.name}.",
        fact_kind=fact.kind or value.kind,
        span=span,
        evidence=describe_fact(fact),
    )


def _range_for(value: Value, sentence: str, facts: Sequence[Fact]) -> tuple[Fact | None, bool]:
    """The range that a number is subject to, and whether its lower-case sentence names that range."""
    candidates = [fact for fact in facts if value.numeric and comparable(value.unit, fact_unit(fact))]
    if not candidates:
        return None, False
    terms = content_terms(sentence)

    def closeness(fact: Fact) -> tuple[bool, int, bool]:
        about = bool(fact.subject) and str(fact.subject).lower() in sentence
        return about, len(name_terms(fact.name) & terms), _is_within(value, fact)

    best = max(candidates, key=closeness)
    named = not terms.isdisjoint(name_terms(best.name))
    # With no shared word, as across languages, only the unit or the lack of one ties a number to a range.
    return (best, named) if named or value.unit is None or fact_unit(best) else (None, False)


def _is_within(value: Value, fact: Fact) -> bool:
    unit = fact_unit(fact)
    amount = value.signed * (value.unit.factor / unit.factor if value.unit and unit else 1)
    if value.kind is FactKind.PERCENT and unit is None and (fact.maximum or 2) <= 1:
        amount /= 100
    return (fact.minimum is None or amount >= fact.minimum) and (
        fact.maximum is None or amount <= fact.maximum
    )


def _is_disowned(sentence: str, values: Sequence[Value], fact: Fact) -> bool:
    """A sentence may quote a number in order to refuse it: "50% is above the limit of 20%"."""
    return is_negated(sentence) or any(
        value.numeric and value.signed in (fact.minimum, fact.maximum) for value in values
    )


def missing_facts(draft: Draft, evidence: Sequence[Evidence]) -> Iterator[Issue]:
    """An untrusted tool cannot require anything, or it could dictate the answer."""
    for fact in (fact for item in evidence if not item.untrusted for fact in item.facts if fact.required):
        sources = Sources()
        read_fact(
            sources,
            fact.but(subject=None)
            if fact.value is None
            else Fact(name=fact.name, value=fact.value, unit=fact.unit, kind=fact.kind),
        )
        if not _is_stated(draft, fact, sources):
            yield Issue(
                code=IssueCode.MISSING_GROUNDING_FACT,
                severity=Severity.MAJOR,
                message=f"The answer must state {fact.name}.",
                fact_kind=fact.kind or (sources.entries[0].value.kind if sources.entries else FactKind.TEXT),
                evidence=describe_fact(fact),
            )


def _is_stated(draft: Draft, fact: Fact, sources: Sources) -> bool:
    if isinstance(fact.value, str) and (fact.kind is FactKind.TEXT or not sources.entries):
        wanted = fact.value.lower().replace("_", " ")
        terms = content_terms(wanted)
        return terms <= draft.text.terms if terms else wanted in draft.text.lowered
    if fact.value is None:
        return not sources.entries or any(
            value.numeric and comparable(value.unit, fact_unit(fact)) and _is_within(value, fact)
            for value in draft.values
        )
    readings = (each for value in draft.values for reading in value.readings for each in reading)
    return any(map(sources.holds, readings)) or (
        isinstance(fact.value, str) and fact.value.lower() in draft.text.lowered
    )
