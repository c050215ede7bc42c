"""Keeping a turn as a case."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from turnrail.agent.turn import Turn
from turnrail.core.errors import InputError
from turnrail.core.redaction import PLACEHOLDER
from turnrail.evals.casefiles import case_text
from turnrail.evals.cases import Case, audit_name, name_for, outcome_name
from turnrail.evals.checks import calls_of
from turnrail.evals.dataset import Place, cases_by_stem, save_recording
from turnrail.evals.replay import Source, as_bundle
from turnrail.trace.bundle import Bundle
from turnrail.trace.report import build_report


def add_case(
    source: Source,
    dataset: Place = "evals",
    *,
    name: str | None = None,
    tags: Iterable[str] = (),
    contains: Iterable[str] = (),
    judge: str | None = None,
    replace: bool = False,
) -> Path:
    """Keep a turn or a bundle as a case that expects what it did, and give the case's file.

    With `contains` or `judge`, the case expects a committed answer of that kind instead.
    """
    folder = Path(dataset).expanduser()
    bundle = source.bundle() if isinstance(source, Turn) else as_bundle(source)
    case = _case_of(bundle, name, tags, contains, judge).kept_in(folder)
    file = folder / f"{case.stem}.yaml"
    if folder.is_file():
        raise InputError(f"{folder} is a file; cases are added to a dataset's folder.")
    contents = cases_by_stem(folder)
    holders = {home for key, (_, home) in contents.items() if key == case.stem.lower()}
    others = [key for key, (_, home) in contents.items() if home == file and key != case.stem.lower()]
    if others or holders - {file}:
        raise InputError(
            f"The name {case.name} is taken in {min(holders, default=file)}; give another --name."
        )
    if holders and not replace:
        raise InputError(f"{file} exists; give another --name, or --replace it.")
    save_recording(case, bundle)
    file.write_text(case_text(case), encoding="utf-8", newline="\n")
    return file


def _case_of(
    bundle: Bundle, name: str | None, tags: Iterable[str], contains: Iterable[str], judge: str | None
) -> Case:
    recording = bundle.recording
    turn, request = Turn.of(recording.turn, recording), recording.turn.request
    calls = [{"tool": tool, "args": args} for tool, args in calls_of(turn)]
    as_recorded = {"outcome": outcome_name(turn.outcome), "audit": audit_name(build_report(recording))}
    answer = (
        {"contains": contains, "judge": judge} if contains or judge else {**as_recorded, "exact": turn.answer}
    )
    try:
        return Case.model_validate(
            {
                "name": name or name_for(PLACEHOLDER.sub("", request.text)),
                "question": request.text,
                "tags": tags,
                **request.model_dump(include={"user", "groups", "locale", "require", "forbid"}),
                "expect": {"calls": calls, **answer},
            }
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"Cannot make a case with this {problem['loc'][0]}: {problem['msg']}.") from None
