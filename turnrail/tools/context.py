"""What a tool may ask for, and the ways in which it may answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from turnrail.core.cancellation import Cancellation
from turnrail.core.errors import TurnrailError
from turnrail.core.evidence import Evidence, Fact


@dataclass(frozen=True, slots=True)
class ToolContext:
    """Handed to a parameter annotated with this type. The model neither sees nor sets it."""

    user: str | None = None
    groups: tuple[str, ...] = ()
    session: str = ""
    turn: str = ""
    idempotency_key: str = ""
    """The same for every attempt at one call."""
    cancellation: Cancellation = field(default_factory=Cancellation)
    """Set when the turn is cancelled or the call times out."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A result with facts for the auditor, or passages that the model can cite."""

    value: Any = None
    facts: Sequence[Fact] = ()
    evidence: Sequence[Evidence] = ()
    trimmed: bool = False
    """The tool itself left something out."""


class ToolError(TurnrailError):
    """Raised by a tool that failed and changed nothing. The model reads the message.

    `retryable` spends the tool's `retries` on it, as on any other exception.
    """

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


class OutcomeUnknown(TurnrailError):
    """Raised by a tool that sent its request and never learnt what became of it."""


class UnusableResult(Exception):
    """The tool ran, and what it returned cannot be passed on."""
