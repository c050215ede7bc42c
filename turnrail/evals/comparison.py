"""What changed between two runs."""

from difflib import unified_diff
from typing import Literal

from turnrail.core.record import Record
from turnrail.evals.results import CaseResult, EvalRun


class Change(Record):
    before: CaseResult | None
    """None for a case that is new, or that was skipped."""
    after: CaseResult

    @property
    def diff(self) -> list[str]:
        """The two outlines as one, each line marked with a space, - or +."""
        before, after = self.before.outline if self.before else (), self.after.outline
        lines = list(unified_diff(before, after, n=len(before) + len(after)))[3:]
        return lines or [f" {line}" for line in after]


class Comparison(Record):
    schema_name: Literal["turnrail.eval_comparison.v1"] = "turnrail.eval_comparison.v1"
    before: str
    after: str
    worsened: tuple[Change, ...]
    """They fail now, and did not before. Any of these is a regression."""
    improved: tuple[Change, ...]
    changed: tuple[Change, ...]
    """The result is the same and the trace is not."""
    not_run: tuple[str, ...]
    """They ran before, and are now skipped or gone."""


def compare(before: EvalRun, after: EvalRun) -> Comparison:
    earlier = {result.name: result for result in before.results if result.status != "skipped"}
    worsened, improved, changed = [], [], []
    for now in after.results:
        if now.status == "skipped":
            continue
        then = earlier.pop(now.name, None)
        change, was_bad = Change(before=then, after=now), bool(then and then.is_bad)
        if now.is_bad and not was_bad:
            worsened.append(change)
        elif was_bad and not now.is_bad:
            improved.append(change)
        elif then and then.outline != now.outline:
            changed.append(change)
    return Comparison(
        before=before.version,
        after=after.version,
        worsened=tuple(worsened),
        improved=tuple(improved),
        changed=tuple(changed),
        not_run=tuple(earlier),
    )
