"""What a run of a dataset found, and the files that keep it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from turnrail.core.errors import InputError, NotFound
from turnrail.core.messages import Usage
from turnrail.core.record import Record
from turnrail.core.states import Actor, SpanName
from turnrail.evals.dataset import Place, folder_of
from turnrail.trace.report import TraceReport
from turnrail.trace.wording import call_text

Status = Literal["passed", "failed", "error", "skipped"]


class Mismatch(Record):
    check: str
    expected: str
    got: str

    def __str__(self) -> str:
        return f"{self.check}: expected {self.expected}, got {self.got}"


class Timing(Record):
    span: SpanName
    detail: str
    """The tool, or the purpose of a model call."""
    actor: Actor
    seconds: float
    """Without the spans inside it."""


class CaseResult(Record):
    """Redacted like a trace."""

    name: str
    tags: tuple[str, ...] = ()
    status: Status
    mismatches: tuple[Mismatch, ...] = ()
    note: str = ""
    """Why it was skipped, or could not run."""
    seconds: float = 0.0
    usage: Usage = Usage()
    outline: tuple[str, ...] = ()
    """The trace without times and ids, to compare line by line."""
    timings: tuple[Timing, ...] = ()

    @property
    def is_bad(self) -> bool:
        return self.status in ("failed", "error")

    @property
    def problems(self) -> list[str]:
        return [str(each) for each in (*self.mismatches, self.note) if each]


class EvalRun(Record):
    schema_name: Literal["turnrail.eval_run.v1"] = "turnrail.eval_run.v1"
    id: str
    version: str
    mode: Literal["recorded", "live"]
    started_at: float
    results: tuple[CaseResult, ...]

    def count(self, *statuses: Status) -> int:
        return sum(result.status in statuses for result in self.results)

    @property
    def pass_rate(self) -> float | None:
        """Of the cases that were not skipped."""
        ran = len(self.results) - self.count("skipped")
        return self.count("passed") / ran if ran else None

    @property
    def passed(self) -> bool:
        """A run that skipped every case has shown nothing, and does not pass."""
        return self.pass_rate == 1

    def save(self, dataset: Place = "evals") -> Path:
        path = folder_of(dataset) / "runs" / f"{self.id}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")
        draft.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8", newline="\n")
        return draft.replace(path)


def run_id(started_at: float) -> str:
    return datetime.fromtimestamp(started_at, UTC).strftime("%Y%m%d-%H%M%S-%f")


def load_runs(dataset: Place = "evals") -> list[EvalRun]:
    """Oldest first."""
    runs = map(_read_run, (folder_of(dataset) / "runs").glob("[!.]*.json"))
    return sorted(runs, key=lambda run: run.started_at)


def find_run(name: str, dataset: Place = "evals") -> EvalRun:
    """The latest run of that version, the run of that id, or the run in that file."""
    runs = load_runs(dataset)
    for run in reversed(runs):
        if name in (run.version, run.id):
            return run
    if Path(name).is_file():
        return _read_run(Path(name))
    known = ", ".join(dict.fromkeys(run.version for run in runs[-8:])) or "none"
    raise NotFound(f"{folder_of(dataset)} has no run {name!r}; its latest versions are: {known}.")


def _read_run(path: Path) -> EvalRun:
    try:
        return EvalRun.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise InputError(f"{path} is no eval run that this version reads ({problem}); remove it.") from None


def outline(report: TraceReport) -> tuple[str, ...]:
    lines = [f"{step.state} -> {step.trigger}" for step in report.steps]
    lines += (f"evidence {item.source} {item.location}".rstrip() for item in report.evidence)
    lines += (f"call {call_text(call.tool, call.args)}: {call.status}" for call in report.tool_calls)
    for attempt in report.attempts:
        if codes := ", ".join(dict.fromkeys(issue.code for issue in attempt.verdict.issues)):
            lines.append(f"rejected ({codes}): {attempt.draft}")
    if error := report.error:
        lines.append(f"error {error.code} ({error.actor}): {error.message}")
    lines.append(f"answer: {report.answer}" if report.answer else f"no answer: {report.outcome or 'paused'}")
    return tuple(lines)


def timings(report: TraceReport) -> tuple[Timing, ...]:
    own = {span.id: span.end - span.start for span in report.spans}
    for span in report.spans:
        if span.parent in own:
            own[span.parent] -= span.end - span.start
    return tuple(
        Timing(
            span=span.name,
            detail=str(span.attributes.get("tool") or span.attributes.get("purpose") or ""),
            actor=span.actor,
            seconds=round(own[span.id], 4),
        )
        for span in report.spans
        if own[span.id] >= 0.0001 and span.name is not SpanName.AWAIT_APPROVAL
    )
