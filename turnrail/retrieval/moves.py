"""Keeping labels on files that move, although rules are kept by path.

A file with a missing or replaced file's content, or a missing one's name, is that file, and gets a rule
with its labels. Any other new file may be a missing one that was renamed and edited. Nothing can tell, so
if it would be less guarded than the missing one, it is held back until its own path is labelled.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from turnrail.core.errors import InputError
from turnrail.retrieval import readers
from turnrail.retrieval.files import is_under
from turnrail.retrieval.labels import Rules, labels_for, rules_over
from turnrail.retrieval.manifest import Document, Labels, digest


class Moves(NamedTuple):
    rules: dict[str, Labels]
    """All the rules, with those that the moved files need."""
    left: list[str]
    """The names of the missing files that were found again."""
    held: dict[str, Document]
    """By name, what to list in place of each file that is held back."""


def follow(known: Mapping[str, Document], stale: Sequence[Document], rules: Rules) -> Moves:
    """Work out which of the new and changed files are labelled files of the index at another path."""
    moves = Moves(dict(rules), [], {})
    labelled = [each for each in known.values() if each.path and any(each.labels)]
    if not labelled:
        return moves
    missing = [each for each in labelled if not os.path.exists(each.path)]
    stale_paths = {each.path for each in stale}
    # A file may also have moved away from a path that another has taken since.
    replaced = [each for each in labelled if each.path in stale_paths and _digest(each.path) != each.digest]
    by_digest = {each.digest: each for each in (*replaced, *missing) if each.digest}
    stale = [each._replace(digest=_digest(each.path) if by_digest else "") for each in stale]
    origins = {each.name: _origin(each, known.get(each.name), by_digest) for each in stale}
    moved = [(old, new) for new in stale if (old := origins[new.name]) and old.path != new.path]
    unedited = [(old, new) for old, new in moved if old.digest == new.digest]
    moves.left.extend(old.name for old, _ in unedited)

    folders = _moved_folders(unedited, known.values(), rules)
    for place, labels in rules.items():
        if (target := _relocated(place, folders)) != place:
            moves.rules[target] = rules[target].over(labels) if target in rules else labels

    def as_ruled_now(old: Document) -> Document:
        path = _relocated(old.held_for or old.path, folders)
        return old._replace(path=path, labels=labels_for(path, moves.rules) or old.labels)

    for old, new in moved:
        _carry_labels(as_ruled_now(old), new.path, moves.rules)
    found = {old.digest for old, _ in unedited}
    lost = [as_ruled_now(each) for each in missing if each.digest not in found]
    # Files of one folder with the same labels raise the same doubt, so one of them stands for all.
    lost = list({(os.path.dirname(each.path), each.labels): each for each in lost}.values())
    for new in (each for each in stale if origins[each.name] is None):
        if old := next((each for each in lost if _would_expose(each, new.path, moves.rules)), None):
            moves.held[new.name] = _held(new, old)
    return moves


def is_vouched_for(path: str, missing: str, rules: Rules) -> bool:
    """Whether the host has said who may see `path`, in a rule that does not also cover `missing`."""
    return any(rule.groups or not any(rule) for rule in _rules_gained(missing, path, rules))


def _digest(path: str) -> str:
    try:
        return digest(readers.load(Path(path)))
    except InputError:  # Reported when the file is read for its text.
        return ""


def _origin(new: Document, namesake: Document | None, by_digest: Mapping[str, Document]) -> Document | None:
    if namesake and namesake.held_for:
        namesake = None
    if namesake and namesake.digest == new.digest:
        return namesake
    return by_digest.get(new.digest) or namesake


def _moved_folders(
    moved: Iterable[tuple[Document, Document]], known: Iterable[Document], rules: Rules
) -> dict[str, str]:
    """Where each labelled folder that has gone is now. A folder that the index knew is no such place."""
    candidates = {
        str(before): str(after)
        for old, new in moved
        for before, after in _matching_parents(Path(old.path), Path(new.path))
        if str(before) in rules and not before.exists()
    }
    paths = [each.path for each in known]
    return {old: new for old, new in candidates.items() if not any(is_under(path, [new]) for path in paths)}


def _matching_parents(old: Path, new: Path) -> Iterator[tuple[Path, Path]]:
    """The pairs of folders under which two paths are spelled alike."""
    while old.name and old.name == new.name:
        old, new = old.parent, new.parent
        yield old, new


def _relocated(path: str, folders: Mapping[str, str]) -> str:
    old = max((folder for folder in folders if is_under(path, [folder])), key=len, default=None)
    return path if old is None else folders[old] + path.removeprefix(old)


def _rules_gained(old: str, new: str, rules: Rules) -> list[Labels]:
    before = rules_over(old, rules)
    return [rule for place, rule in rules_over(new, rules).items() if place not in before]


def _carry_labels(old: Document, path: str, rules: dict[str, Labels]) -> None:
    """A file that moves into another group's folder joins that group. Any other keeps its own."""
    ruled = labels_for(path, rules) or Labels()
    kept = ruled.over(old.labels)
    if old.labels.groups and not any(rule.groups for rule in _rules_gained(old.path, path, rules)):
        kept = kept._replace(groups=old.labels.groups)
    if kept != ruled:
        rules[path] = kept


def _would_expose(old: Document, path: str, rules: Rules) -> bool:
    had, gets = old.labels, labels_for(path, rules) or Labels()
    wider = bool(had.groups) and not (gets.groups and set(gets.groups) <= set(had.groups))
    # Tickets and mail leave an untrusted folder all day, so the mark counts only if its own path has gone.
    marked = (place for place, rule in rules_over(old.path, rules).items() if rule.untrusted)
    unmarked = had.untrusted and not gets.untrusted and not any(map(os.path.exists, marked))
    return (wider or unmarked) and not is_vouched_for(path, old.path, rules)


def _held(new: Document, old: Document) -> Document:
    guard = f"only for {', '.join(old.labels.groups)}" if old.labels.groups else "untrusted"
    problem = (
        f"It may be {old.name} renamed, which was {guard} and has gone; ingest this file with its groups"
        " (--group, or Source(path, groups=...)), or with no labels (--unlabel, or Source(path))."
    )
    return new._replace(digest="", labels=old.labels, problem=problem, held_for=old.path)
