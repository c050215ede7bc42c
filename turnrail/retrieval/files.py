"""The files under the paths that a host names, and the labels that they carry."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from turnrail.core.errors import ConfigError
from turnrail.retrieval.chunks import well_formed
from turnrail.retrieval.manifest import Labels
from turnrail.retrieval.readers import SUFFIXES

StrPath = str | os.PathLike[str]


class Source:
    """A file or folder with labels. Only users in one of `groups` see it; no groups means everybody."""

    def __init__(
        self, path: StrPath, *, tags: Iterable[str] = (), groups: Iterable[str] = (), untrusted: bool = False
    ) -> None:
        self.path = checked_path(path)
        self.labels = Labels(names(tags, "tags"), names(groups, "groups"), bool(untrusted))


class File(NamedTuple):
    path: str
    root: str
    stamp: str


class Scan(NamedTuple):
    files: list[File]
    skipped: list[str]
    failed: dict[str, str]


def names(values: Iterable[str], what: str) -> tuple[str, ...]:
    # A bare string would otherwise be read as one group for each of its letters.
    listed = [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
    if not all(isinstance(value, str) and value for value in listed):
        raise ConfigError(f"{what} must be a list of names, such as ['hr']; got {values!r}.")
    return tuple(sorted(set(listed)))


def checked_path(path: StrPath) -> str:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise ConfigError(f"Knowledge takes paths of files or folders, one argument each; got {path!r}.")
    full = os.path.abspath(os.path.expanduser(path))
    if not os.path.exists(full):
        raise ConfigError(f"There is no file or folder {os.fspath(path)!r}; check the path.")
    if not os.path.isdir(full) and not _readable(full):
        raise ConfigError(f"Cannot read {os.fspath(path)!r}; save it as one of {' '.join(sorted(SUFFIXES))}.")
    return full


def scan(roots: Sequence[str]) -> Scan:
    found = Scan([], [], {})
    seen = set()
    # Outer folders first, so that a file's name keeps the folders between.
    for root in sorted(roots, key=len):
        folder = os.path.isdir(root)
        base = root if folder else os.path.dirname(root)
        for path in _walk(root, found) if folder else [root]:
            # Office keeps a lock file beside each open document, and a shell's * names it too.
            if path in seen or os.path.basename(path).startswith("~$"):
                continue
            seen.add(path)
            if not _readable(path) or not os.path.isfile(path):
                found.skipped.extend([_shown(path, base)] if os.path.lexists(path) else [])
            elif well_formed(path) != path:
                found.failed[_shown(path, base)] = "Its name is not valid Unicode; rename it."
            else:
                status = os.stat(path)
                found.files.append(
                    File(path, base, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
                )
    return found


def spellings(file: File) -> Iterator[str]:
    """Names for a file, shortest first: its path inside its root, then with more and more of the root."""
    root = Path(file.root)
    yield from (_shown(file.path, str(base)) for base in (root, *root.parents))
    yield file.path


def is_under(path: str, roots: Sequence[str]) -> bool:
    return any(path == root or path.startswith(os.path.join(root, "")) for root in roots)


def _walk(root: str, found: Scan) -> Iterator[str]:
    def refused(error: OSError) -> None:
        found.failed[_shown(error.filename, root)] = (
            f"It cannot be listed ({error.strerror}); check its rights."
        )

    for folder, folders, files in os.walk(root, onerror=refused):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        yield from (os.path.join(folder, name) for name in sorted(files + links) if not name.startswith("."))


def _readable(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in SUFFIXES


def _shown(path: str, base: str) -> str:
    return well_formed(os.path.relpath(path, base).replace(os.sep, "/"))
