"""Facts that a tool declared: ranges to stay within, and values that the answer must state."""

from collections.abc import Iterator, Sequence

from turnrail.audit.draft import Draft
from turnrail.audit.reading import fact_unit, read_fact
from turnrail.audit.sources import Sources
from turnrail.audit.text import content_terms, is_negated, key_words
from turnrail.audit.units import UNITS
from turnrail.audit.value import Value
from turnrail.core.evidence import Evidence, Fact, FactKind
from turnrail.core.verdict import Issue, IssueCode, Severity


def describe_fact(fact: Fact) -> str:
    return fact.model_dump_json(exclude_defaults=True)


def ranged_facts(evidence: Sequence[Evidence]) -> list[Fact]:
    return [fact for item in evidence for fact in item.facts if (fact.minimum, fact.maximum) != (None, None)]


def range_for(value: Value, sentence: str, facts: Sequence[Fact]) -> tuple[Fact | None, bool]:
    """The range that a number is subject to, and whether its lower-case sentence names that range."""
    candidates = [fact for fact in facts if value.numeric and _could_be(value, fact)]
    terms = content_terms(sentence) if candidates else set()

    def closeness(fact: Fact) -> tuple[bool, int, bool]:
        name = " ".join(word for word in key_words(fact.name) if word not in UNITS)
        about = bool(fact.subject) and str(fact.subject).lower() in sentence
        return about, len(content_terms(name) & terms), is_within(value, fact)

    best = max(candidates, key=closeness, default=None)
    if best is None:
        return None, False
    named = closeness(best)[1] > 0
    same_unit = value.unit is not None and fact_unit(best) is not None
    # With no shared word, as across languages, only the unit or the lack of one ties a number to a range.
    return (best, named) if named or same_unit or value.unit is None else (None, False)


def _could_be(value: Value, fact: Fact) -> bool:
    unit = fact_unit(fact)
    return value.unit is None or unit is None or value.unit.fits(unit)


def is_within(value: Value, fact: Fact) -> bool:
    unit = fact_unit(fact)
    amount = value.signed * (value.unit.factor / unit.factor if value.unit and unit else 1)
    if value.kind is FactKind.PERCENT and unit is None and (fact.maximum or 2) <= 1:
        amount /= 100
    return (fact.minimum is None or amount >= fact.minimum) and (
        fact.maximum is None or amount <= fact.maximum
    )


def is_disowned(sentence: str, values: Sequence[Value], fact: Fact) -> bool:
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
            value.numeric and _could_be(value, fact) and is_within(value, fact) for value in draft.values
        )
    readings = (
        each for value in draft.values for reading in ((value,), *value.otherwise) for each in reading
    )
    return any(map(sources.holds, readings)) or (
        isinstance(fact.value, str) and fact.value.lower() in draft.text.lowered
    )
