"""A conversation, as an immutable value."""

from typing import Literal

from turnrail.core.calls import Call, Envelope
from turnrail.core.evidence import Evidence
from turnrail.core.messages import Attachment
from turnrail.core.record import Record


class Round(Record):
    """One model reply that asked for tools, with the results. They stay or go together."""

    text: str = ""
    reasoning: str = ""
    reasoning_field: str | None = None
    calls: tuple[Call, ...]
    envelopes: tuple[Envelope, ...] = ()
    """In the order of `calls`. Empty until the round has run."""


class Summary(Record):
    """The model's account of the session's first `covers` exchanges."""

    text: str
    covers: int
    untrusted: bool = False
    private: bool = False


class Exchange(Record):
    """What one turn added to its session."""

    schema_name: Literal["turnrail.exchange.v1"] = "turnrail.exchange.v1"
    turn: str
    question: str
    attachments: tuple[Attachment, ...] = ()
    rounds: tuple[Round, ...] = ()
    answer: str | None = None
    """None when the turn was interrupted."""
    error: str | None = None
    """The code of the error that interrupted it."""
    evidence: tuple[Evidence, ...] = ()
    """What the answer cited, and live data, for follow-up questions."""
    untrusted: bool = False
    """Its turn brought untrusted content in, so even its answer may carry some."""
    private: bool = False
    summary: Summary | None = None
    """The summary that this turn made, if it folded older history."""


class Session(Record):
    id: str
    user: str | None = None
    summary: Summary | None = None
    exchanges: tuple[Exchange, ...] = ()
    """Those that the summary does not cover, oldest first."""

    @property
    def folded(self) -> int:
        return self.summary.covers if self.summary else 0

    @property
    def length(self) -> int:
        return self.folded + len(self.exchanges)

    def summarised(self, summary: Summary | None) -> "Session":
        if summary is None or summary.covers <= self.folded:
            return self
        return self.but(summary=summary, exchanges=self.exchanges[summary.covers - self.folded :])

    def extended(self, exchange: Exchange) -> "Session":
        return self.but(exchanges=(*self.exchanges, exchange)).summarised(exchange.summary)
