"""One page about a dataset's runs."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from turnrail.core.errors import InputError
from turnrail.core.states import Actor
from turnrail.evals.comparison import compare
from turnrail.evals.results import EvalRun
from turnrail.trace.pages import render

CHARTED_RUNS = 60
_SLOWEST = 6


class TagRow(NamedTuple):
    tag: str
    now: EvalRun
    before: EvalRun | None


class SlowSpan(NamedTuple):
    median: float
    longest: float
    case: str
    """The case that had the longest."""
    name: str
    actor: Actor


def dashboard_page(runs: Sequence[EvalRun], baseline: EvalRun | None = None) -> str:
    """About the last of `runs`, against `baseline` or else the run of the same mode before it."""
    runs = [run for run in runs if run.pass_rate is not None]
    if not runs:
        raise InputError("No run has a result to show yet; make one with `turnrail eval run`.")
    latest = runs[-1]
    baseline = baseline or next((run for run in reversed(runs[:-1]) if run.mode == latest.mode), None)
    return render(
        "evals/templates/dashboard.html",
        runs=runs[-CHARTED_RUNS:],
        latest=latest,
        baseline=baseline,
        comparison=compare(baseline or latest.but(results=()), latest),
        tags=_by_tag(latest, baseline),
        slowest=_slowest(latest),
    )


def _by_tag(latest: EvalRun, baseline: EvalRun | None) -> list[TagRow]:
    def tagged(run: EvalRun, tag: str) -> EvalRun:
        return run.but(results=tuple(result for result in run.results if tag in result.tags))

    tags = {tag for result in latest.results if result.status != "skipped" for tag in result.tags}
    rows = (TagRow(tag, tagged(latest, tag), baseline and tagged(baseline, tag)) for tag in tags)
    return sorted(rows, key=lambda row: (row.now.pass_rate, row.tag))


def _slowest(run: EvalRun) -> list[SlowSpan]:
    seen: dict[tuple[str, Actor], list[tuple[float, str]]] = {}
    for result in run.results:
        for timing in result.timings:
            name = f"{timing.span} {timing.detail}".strip()
            seen.setdefault((name, timing.actor), []).append((timing.seconds, result.name))
    spans = (SlowSpan(median(s for s, _ in times), *max(times), *key) for key, times in seen.items())
    return sorted(spans, reverse=True)[:_SLOWEST]
