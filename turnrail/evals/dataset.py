"""A dataset is a folder: cases in YAML files, and beside them `recordings/NAME.json` and `runs/`."""

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from turnrail.agent.turn import Turn
from turnrail.core.errors import InputError
from turnrail.core.redaction import PLACEHOLDER
from turnrail.evals.casefiles import case_text, read_cases
from turnrail.evals.cases import Case, audit_name, name_for, outcome_name
from turnrail.evals.replay import Source, as_bundle
from turnrail.trace.bundle import Bundle, read_bundle
from turnrail.trace.report import build_report

Place = str | os.PathLike[str]

_SUFFIXES = (".yaml", ".yml")


def folder_of(dataset: Place) -> Path:
    path = Path(dataset).expanduser()
    return path.parent if path.is_file() else path


def load_cases(dataset: Place = "evals", *, tags: Iterable[str] = ()) -> list[Case]:
    """The cases of a folder, or of one file. With `tags`, those that have any of them."""
    path, wanted = Path(dataset).expanduser(), {tags} if isinstance(tags, str) else set(tags)
    if not path.exists():
        raise InputError(f"There is no dataset {path}; start one with `turnrail eval add TURN`.")
    cases = [case for case, _ in _contents(path).values()]
    if not cases:
        raise InputError(f"{path} holds no case; write some in a .yaml file, or `turnrail eval add TURN`.")
    if unknown := wanted - {tag for case in cases for tag in case.tags}:
        raise InputError(f"No case in {path} has the tag {min(unknown)!r}; check its spelling.")
    return [case for case in cases if not wanted or wanted & set(case.tags)]


def _contents(path: Path) -> dict[str, tuple[Case, Path]]:
    """By name, without case, since some file systems would give two names one recording."""
    files = [path] if path.is_file() else [f for f in path.rglob("[!.]*") if f.suffix.lower() in _SUFFIXES]
    contents: dict[str, tuple[Case, Path]] = {}
    for file in sorted(files):
        for case in read_cases(file):
            if earlier := contents.get(case.stem.lower()):
                raise InputError(
                    f"{earlier[1]} and {file} both have a case {case.name}; give one a new `name:`."
                )
            contents[case.stem.lower()] = case.kept_in(folder_of(path)), file
    return contents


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
    contents = _contents(folder)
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


def calls_of(turn: Turn) -> list[tuple[str, dict[str, object]]]:
    """Those that ended, then those that wait."""
    ended = [(call.tool, call.args) for call in turn.calls]
    return ended + [(approval.tool, approval.args) for approval in turn.pending]


def save_recording(case: Case, bundle: Bundle) -> None:
    """One value to a line, so that a change reads well in a diff."""
    if case.recording is None:
        raise InputError(f"Case {case.name} is in no dataset, so its recording has nowhere to go.")
    case.recording.parent.mkdir(parents=True, exist_ok=True)
    case.recording.write_text(bundle.model_dump_json(indent=1) + "\n", encoding="utf-8", newline="\n")


def load_recording(case: Case) -> Bundle | None:
    path = case.recording
    return read_bundle(path) if path and path.exists() else None
