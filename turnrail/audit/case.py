"""What the auditor is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from turnrail.core.calls import Envelope
from turnrail.core.evidence import Evidence
from turnrail.core.session import Exchange


@dataclass(frozen=True, slots=True)
class Case:
    """An answer, and all that it may rest on."""

    answer: str
    question: str = ""
    instructions: str = ""
    evidence: Sequence[Evidence] = ()
    envelopes: Sequence[Envelope] = ()
    earlier: Sequence[Exchange] = ()
    """The live history, oldest first. Read only for what this turn's evidence does not support."""
    summary: str = ""
    grounded: bool = True
    """A search or a tool ran. Otherwise only the answer's form is checked."""
    output: dict[str, Any] | None = None
    """The JSON Schema of a structured answer."""
    can_judge: bool = False
