"""An eval case: a message, and what the agent should do with it."""

import hashlib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, StringConstraints, model_validator

from turnrail.core.record import Record
from turnrail.core.states import Outcome
from turnrail.trace.report import TraceReport

Words = Annotated[str, StringConstraints(pattern=r"\S")]
OneOrMore = Annotated[tuple[Words, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class _Written(Record):
    """People write these, and a misspelt check must not pass for want of being read."""

    model_config = ConfigDict(extra="forbid")


class ExpectedCall(_Written):
    tool: Words
    args: dict[str, Any] | None = None
    """Left out, any arguments will do."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"tool": value} if isinstance(value, str) else value


class Expect(_Written):
    outcome: Literal["committed", "interrupted_committed", "stopped", "failed", "paused"] = "committed"
    calls: tuple[ExpectedCall, ...] | None = None
    """All of them, in order."""
    audit: Literal["passed", "rejected"] | None = None
    """The verdict on the last draft."""
    exact: Words | None = None
    contains: OneOrMore = ()
    judge: Words | None = None
    """What a good answer says or does, for a model to grade."""


class Said(_Written):
    question: Words
    answer: Words


class Case(_Written):
    name: Annotated[str, StringConstraints(pattern=r"\S", max_length=200)] = ""
    """Left out, it follows from the question."""
    question: Words
    tags: OneOrMore = ()
    user: str | None = None
    groups: OneOrMore = ()
    locale: str | None = None
    require: OneOrMore = ()
    forbid: OneOrMore = ()
    history: tuple[Said, ...] = ()
    results: dict[str, Any] = {}
    """What each of these tools returns in a live run, whatever its arguments."""
    approvals: Literal["approve", "reject"] = "approve"
    """The decision on each call that the recording holds none for."""
    expect: Expect = Expect()

    @model_validator(mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        if isinstance(value, dict) and "name" not in value and isinstance(value.get("question"), str):
            return {**value, "name": name_for(value["question"])}
        return value

    @property
    def stem(self) -> str:
        """The name, or one like it that any file system takes."""
        return self.name if re.fullmatch(r"\w[\w-]{0,59}", self.name) else name_for(self.name)

    @property
    def recording(self) -> Path | None:
        """Where its dataset keeps its recording, whether or not it has one yet."""
        return self.memo.get("recording")

    def kept_in(self, folder: Path) -> Self:
        self.memo["recording"] = folder / "recordings" / f"{self.stem}.json"
        return self

    def __str__(self) -> str:
        return self.name


def name_for(question: str) -> str:
    """The first words, and a digest that tells questions with the same opening apart."""
    opening = "-".join(re.findall(r"[^\W_]+", question[:200].lower())[:6])[:40].rstrip("-")
    digest = hashlib.sha256(question.strip().encode(errors="replace")).hexdigest()[:6]
    return f"{opening}-{digest}" if opening else digest


def outcome_name(outcome: Outcome | None) -> str:
    return outcome.value if outcome else "paused"


def audit_name(report: TraceReport) -> str | None:
    if not report.attempts:
        return None
    return "passed" if report.attempts[-1].verdict.passed else "rejected"
