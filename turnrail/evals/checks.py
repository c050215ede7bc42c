"""Comparing a turn with what its case expects."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from operator import eq
from typing import Any

from pydantic import BaseModel

from turnrail.agent.turn import Turn
from turnrail.core.recording import Recording
from turnrail.core.redaction import PLACEHOLDER, Redactor
from turnrail.evals.cases import Expect, ExpectedCall, outcome_name
from turnrail.evals.results import Mismatch
from turnrail.prompts.asking import Asker
from turnrail.trace.wording import as_text, call_text


class Matcher:
    """Compares two values of which one may be masked: a recording is, and the agent's documents are not.

    A placeholder that the turn was given stands for itself. Any other stands for any value of its kind.
    """

    def __init__(self, given: Any = None) -> None:
        self._given = set(PLACEHOLDER.findall(as_text(given)))

    @classmethod
    def of(cls, recording: Recording) -> "Matcher":
        said = [(exchange.question, exchange.answer) for exchange in recording.session.exchanges]
        return cls([recording.turn.request.text, said, [each.result for each in recording.turn.envelopes]])

    def holds(self, expected: Any, got: Any, test: Callable[[Any, Any], bool] = eq) -> bool:
        if test(expected, got):
            return True
        masked = [bool(PLACEHOLDER.search(as_text(each))) for each in (expected, got)]
        if not any(masked):
            return False
        # What a person typed is unmasked, so it cannot name the placeholder that the recording gave it.
        return test(*(self._loosened(each, self._given if masked[0] else set()) for each in (expected, got)))

    def _loosened(self, value: Any, kept: set[str]) -> Any:
        redactor = Redactor()
        redactor.learn(list(kept))
        masked = json.dumps(redactor.value(value))
        return json.loads(
            PLACEHOLDER.sub(lambda m: m[0] if m[0] in kept else m[0].rpartition("-")[0], masked)
        )


def mismatches(expect: Expect, turn: Turn, audit: str | None, matcher: Matcher) -> Iterator[Mismatch]:
    """Every check but the judge's."""
    if expect.outcome != (outcome := outcome_name(turn.outcome)):
        why = f" ({turn.error.code}, actor {turn.error.actor}: {turn.error.message})" if turn.error else ""
        yield Mismatch(check="outcome", expected=expect.outcome, got=outcome + why)
    if expect.calls is not None:
        yield from _first_wrong_call(expect.calls, turn, matcher)
    if expect.audit and expect.audit != audit:
        yield Mismatch(check="audit", expected=expect.audit, got=audit or "no audit")
    answer, shown = _spaced(turn.answer or ""), _quoted(turn.answer)
    if expect.exact and not matcher.holds(_spaced(expect.exact), answer):
        yield Mismatch(check="exact", expected=_quoted(expect.exact), got=shown)
    for words in expect.contains:
        if not matcher.holds(_spaced(words), answer, _contains):
            yield Mismatch(check="contains", expected=_quoted(words), got=shown)


def _contains(part: str, whole: str) -> bool:
    """In any letter case, but not inside a longer number: 34.00 holds 34, and 134 and 34.50 do not."""
    before = r"(?<!\d)(?<!\d[.,])" if part[:1].isdecimal() else ""
    after = r"(?!\d)(?![.,](?!00?\b)\d)" if part[-1:].isdecimal() else ""
    return re.search(before + re.escape(part.casefold()) + after, whole.casefold()) is not None


def calls_of(turn: Turn) -> list[tuple[str, dict[str, object]]]:
    """Those that ended, then those that wait."""
    ended = [(call.tool, call.args) for call in turn.calls]
    return ended + [(approval.tool, approval.args) for approval in turn.pending]


def _first_wrong_call(expected: tuple[ExpectedCall, ...], turn: Turn, matcher: Matcher) -> Iterator[Mismatch]:
    for number, (wanted, made) in enumerate(zip_longest(expected, calls_of(turn)), 1):
        same_tool = wanted and made and wanted.tool == made[0]
        if not (same_tool and (wanted.args is None or matcher.holds(wanted.args, made[1]))):
            yield Mismatch(
                check=f"call {number}",
                expected=call_text(wanted.tool, wanted.args) if wanted else "no call",
                got=call_text(*made) if made else "no call",
            )
            return


class Grade(BaseModel):
    reason: str
    passes: bool


async def judged(asker: Asker, question: str, criterion: str, answer: str | None) -> list[Mismatch]:
    """A reply that cannot be read raises; it is never a pass."""
    got = _quoted(answer)
    if answer is not None:
        grade = await asker(
            "eval_judge", {"question": question, "answer": answer, "criterion": criterion}, Grade
        )
        if grade.passes:
            return []
        got += f" ({grade.reason})"
    return [Mismatch(check="judge", expected=_quoted(criterion), got=got)]


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _quoted(text: str | None) -> str:
    return "no answer" if text is None else json.dumps(text, ensure_ascii=False)
