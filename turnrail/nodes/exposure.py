"""What the model has in sight, which decides how far its calls are trusted."""

import re
from collections.abc import Iterator

from turnrail.core.calls import Call, Envelope, Exposure, ToolSpec
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.core.session import Exchange, Session, Summary
from turnrail.core.turn import TurnState

_URL = re.compile(r"https?://[^\s<>\"`，。；！？）、]+", re.IGNORECASE)


def brought_in(turn: TurnState) -> Iterator[Evidence | Envelope]:
    yield from turn.evidence
    for envelope in turn.envelopes:
        yield envelope
        yield from envelope.evidence


def exposure(session: Session, turn: TurnState, call: Call, spec: ToolSpec) -> Exposure:
    session = session.summarised(turn.summary)
    # The last exchange counts even when no history fits: the prompt says what an interrupted one ran.
    history = session.exchanges[-max(1, turn.prompt.history if turn.prompt else 0) :]
    seen: list[Evidence | Envelope | Exchange | Summary] = [*brought_in(turn), *history]
    if session.summary:
        seen.append(session.summary)
    url = call.args.get(spec.url_argument) if spec.url_argument else None
    return Exposure(
        untrusted=any([each.untrusted for each in seen]),  # noqa: C419 (a list is quicker on long histories)
        private=any([each.private for each in seen]),  # noqa: C419
        url_given=url is None or url in _given_urls(turn, history),
    )


def _given_urls(turn: TurnState, history: tuple[Exchange, ...]) -> Iterator[str]:
    """Whole addresses from the user and from search results. A part of one could name another host."""
    for text in (turn.request.text, *(exchange.question for exchange in history)):
        for url in _URL.findall(text):
            yield url
            yield url.rstrip(".,;:!?)]'")
    earlier = (envelope for exchange in history for round in exchange.rounds for envelope in round.envelopes)
    for envelope in (*turn.envelopes, *earlier):
        yield from (item.source for item in envelope.evidence if item.kind is EvidenceKind.WEB)
