"""A dataset is a folder: cases in YAML files, and beside them `recordings/NAME.json` and `runs/`."""

import os
from collections.abc import Iterable
from pathlib import Path

from turnrail.core.errors import InputError
from turnrail.evals.casefiles import read_cases
from turnrail.evals.cases import Case
from turnrail.trace.bundle import Bundle, read_bundle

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
    cases = [case for case, _ in cases_by_stem(path).values()]
    if not cases:
        raise InputError(f"{path} holds no case; write some in a .yaml file, or `turnrail eval add TURN`.")
    if unknown := wanted - {tag for case in cases for tag in case.tags}:
        raise InputError(f"No case in {path} has the tag {min(unknown)!r}; check its spelling.")
    return [case for case in cases if not wanted or wanted & set(case.tags)]


def cases_by_stem(path: Path) -> dict[str, tuple[Case, Path]]:
    """Each case with its file. The keys are in lower case, since some file systems ignore it."""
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


def save_recording(case: Case, bundle: Bundle) -> None:
    """One value to a line, so that a change reads well in a diff."""
    if case.recording is None:
        raise InputError(f"Case {case.name} is in no dataset, so its recording has nowhere to go.")
    case.recording.parent.mkdir(parents=True, exist_ok=True)
    case.recording.write_text(bundle.model_dump_json(indent=1) + "\n", encoding="utf-8", newline="\n")


def load_recording(case: Case) -> Bundle | None:
    path = case.recording
    return read_bundle(path) if path and path.exists() else None
