"""What an answer may rest on."""

from enum import StrEnum, auto
from typing import Any

from pydantic import ConfigDict

from turnrail.core.record import Record
from turnrail.core.written import Many, Written


class FactKind(StrEnum):
    NUMBER = auto()
    MONEY = auto()
    PERCENT = auto()
    DATE = auto()
    TIME = auto()
    IDENTIFIER = auto()
    TEXT = auto()


class Fact(Written):
    """A value that a tool or live data vouches for: exact, a range, or both."""

    model_config = ConfigDict(extra="ignore")  # A remote service may say more about a fact than we read.

    name: str
    value: str | int | float | None = None
    kind: FactKind | None = None
    """Left out, it follows from the value."""
    unit: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    required: bool = False
    """The answer must state it."""
    subject: str | None = None
    """The record that it belongs to, such as an order id."""


class EvidenceKind(StrEnum):
    KNOWLEDGE = auto()
    DATA = auto()
    WEB = auto()
    MEMORY = auto()
    TOOL = auto()


class Evidence(Record):
    kind: EvidenceKind = EvidenceKind.KNOWLEDGE
    source: str
    """A file, URL, memory key or tool."""
    text: str
    location: str = ""
    """The page, heading or row inside the source."""
    number: int = 0
    """What the model cites it by, as in [2]. The turn assigns it."""
    data: Any = None
    """The JSON value behind `text`, when there is one."""
    facts: Many[Fact] = ()
    score: float = 0.0
    untrusted: bool = False
    private: bool = False


class Citation(Record):
    source: str
    text: str
    location: str = ""
    number: int = 0


class Findings(Record):
    """What a knowledge search gives a turn."""

    evidence: Many[Evidence] = ()
    """Best first, with weak hits dropped."""
    needs_rewrite: bool = False
    """The query is worth a model call to rewrite."""
