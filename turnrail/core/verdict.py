"""What the auditor says of an answer. Nothing here can carry an answer."""

from enum import StrEnum, auto
from typing import Literal

from turnrail.core.evidence import Citation, FactKind
from turnrail.core.record import Record

ClaimCheck = Literal["model", "lexical", "off"]


class IssueCode(StrEnum):
    EMPTY_ANSWER = auto()
    STRUCTURALLY_INCOMPLETE = auto()
    EXACT_VALUE_MISMATCH = auto()
    NUMERIC_OUT_OF_RANGE = auto()
    MISSING_GROUNDING_FACT = auto()
    MISSING_FACT_REFERENCE = auto()
    CLAIM_GROUNDING_FAILED = auto()


STRUCTURAL = frozenset({IssueCode.EMPTY_ANSWER, IssueCode.STRUCTURALLY_INCOMPLETE})


class Severity(StrEnum):
    """Both reject the answer. `critical` contradicts the evidence; `major` lacks support or form."""

    CRITICAL = auto()
    MAJOR = auto()


class Issue(Record):
    code: IssueCode
    severity: Severity
    message: str
    """For people to read. Programs act on `code`, `severity` and `fact_kind`."""
    fact_kind: FactKind | None = None
    span: str = ""
    """The offending words of the answer."""
    evidence: str = ""
    """The part of the evidence concerned."""


class Verdict(Record):
    issues: tuple[Issue, ...] = ()
    citations: tuple[Citation, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.issues
