"""A turn's evidence, and the numbers that the model cites it by."""

from collections.abc import Iterable

import orjson

from turnrail.core.calls import CallStatus, Envelope
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.core.turn import TurnState


def numbered(evidence: Iterable[Evidence], after: int = 0) -> tuple[Evidence, ...]:
    return tuple(item.but(number=number) for number, item in enumerate(evidence, after + 1))


def numbered_envelopes(turn: TurnState, envelopes: Iterable[Envelope]) -> tuple[Envelope, ...]:
    taken = len(turn.evidence) + sum(len(each.evidence) for round in turn.rounds for each in round.envelopes)
    done = []
    for envelope in envelopes:
        done.append(
            envelope.but(evidence=numbered(envelope.evidence, taken)) if envelope.evidence else envelope
        )
        taken += len(envelope.evidence)
    return tuple(done)


def evidence_of(envelope: Envelope) -> tuple[Evidence, ...]:
    """A good result's passages, and the result itself."""
    if envelope.status is not CallStatus.OK or (envelope.result is None and not envelope.facts):
        return envelope.evidence
    result = envelope.result
    whole = Evidence(
        kind=EvidenceKind.TOOL,
        source=envelope.tool,
        text=result if isinstance(result, str) else orjson.dumps(result).decode(),
        data=None if isinstance(result, str) else result,
        facts=envelope.facts,
        untrusted=envelope.untrusted,
        private=envelope.private,
    )
    return (*envelope.evidence, whole)


def all_evidence(turn: TurnState) -> tuple[Evidence, ...]:
    called = (item for round in turn.rounds for each in round.envelopes for item in evidence_of(each))
    return (*turn.evidence, *called)
