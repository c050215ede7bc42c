"""All that an answer may rest on, read no sooner than it is needed."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import orjson

from turnrail.audit.case import Case
from turnrail.audit.evidence.reading import read_evidence, read_plain, text_of
from turnrail.audit.evidence.sources import Sources
from turnrail.audit.language.text import Text
from turnrail.core.calls import Envelope
from turnrail.core.evidence import Evidence, EvidenceKind, Fact
from turnrail.core.session import Exchange


class Grounds:
    def __init__(self, case: Case) -> None:
        self.case = case

    @cached_property
    def found(self) -> Sources:
        """This turn's evidence."""
        return read_evidence(self.case.evidence, self.case.envelopes)

    @cached_property
    def given(self) -> Sources:
        """What the user said, and what the calls were given and how they ended."""
        return _read_given(self.case.question, self.case.envelopes)

    @cached_property
    def ranges(self) -> list[Fact]:
        facts = (fact for item in self.case.evidence for fact in item.facts)
        return [fact for fact in facts if fact.minimum is not None or fact.maximum is not None]

    def background(self) -> Iterator[Sources]:
        """The instructions and earlier turns, the likeliest first. Each is read once in its life."""
        yield _read_standing(self.case.instructions)
        for exchange in reversed(self.case.earlier):
            if "audit.sources" not in exchange.memo:
                calls = envelopes_of(exchange)
                exchange.memo["audit.sources"] = (
                    read_evidence(evidence_of(exchange), calls),
                    _read_given(exchange.question, calls),
                )
            yield from exchange.memo["audit.sources"]
        yield _read_standing(self.case.summary)

    @cached_property
    def texts(self) -> list[Text]:
        """The wording of this turn's evidence and calls."""
        calls = Text(" ".join(map(describe_call, self.case.envelopes)))
        return [*map(text_of, self.case.evidence), calls]

    def background_texts(self) -> Iterator[Text]:
        yield _standing_text(self.case.instructions)
        for exchange in reversed(self.case.earlier):
            if "audit.text" not in exchange.memo:
                wording = [text_of(item).raw for item in evidence_of(exchange)]
                wording += map(describe_call, envelopes_of(exchange))
                exchange.memo["audit.text"] = Text("\n".join([exchange.question, *wording]))
            yield exchange.memo["audit.text"]
        yield _standing_text(self.case.summary)


def describe_fact(fact: Fact) -> str:
    return fact.model_dump_json(exclude_defaults=True)


def describe_call(envelope: Envelope) -> str:
    arguments = orjson.dumps(envelope.args, default=str).decode()
    return f"{envelope.tool}({arguments}): {envelope.status} {envelope.error or ''}".strip()


def envelopes_of(exchange: Exchange) -> list[Envelope]:
    return [envelope for round in exchange.rounds for envelope in round.envelopes]


def evidence_of(exchange: Exchange) -> list[Evidence]:
    evidence = list(exchange.evidence)
    for envelope in envelopes_of(exchange):
        evidence += (item for item in envelope.evidence if item not in evidence)
        cited = any(item.source == envelope.tool and item.data == envelope.result for item in evidence)
        if (envelope.result is not None or envelope.facts) and not cited:
            text = orjson.dumps(envelope.result, default=str).decode()
            evidence.append(
                Evidence(
                    kind=EvidenceKind.TOOL,
                    source=envelope.tool,
                    text=text,
                    data=envelope.result,
                    facts=envelope.facts,
                )
            )
    return evidence


def _read_given(question: str, envelopes: Iterable[Envelope]) -> Sources:
    calls = list(envelopes)
    return read_plain(
        [question, *(call.error or "" for call in calls)], [call.args for call in calls if call.args]
    )


@lru_cache(maxsize=32)
def _read_standing(text: str) -> Sources:
    return read_plain([text])


_standing_text = lru_cache(maxsize=32)(Text)
