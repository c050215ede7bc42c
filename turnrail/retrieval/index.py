"""The folder of an index: any number of readers, one writer, and commits that a kill cannot tear."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from turnrail.core.errors import StoreError
from turnrail.retrieval.manifest import Manifest
from turnrail.retrieval.segment import Segment
from turnrail.retrieval.snapshot import Snapshot

_SEGMENTS = "turnrail-segments"
_MANIFEST = "turnrail-index.manifest"
_LOCK = "turnrail-index.lock"


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest = str(folder / _MANIFEST)
        self._seen: tuple[tuple[int, ...], Snapshot] = (), Snapshot(Manifest(), {})
        self._loading = threading.Lock()
        self._create()

    @property
    def is_lost(self) -> bool:
        """The folder was emptied after this process read it, as a cache cleaner does."""
        return bool(self._seen[0]) and not self._stamp()

    def discard_if_damaged(self) -> None:
        try:
            self.snapshot()
        except StoreError:
            with self._explained():
                Path(self._manifest).unlink(missing_ok=True)

    def snapshot(self) -> Snapshot:
        """The latest commit, by whichever process. When nothing changed this costs one `stat`."""
        stamp, snapshot = self._seen
        if stamp == self._stamp():
            return snapshot
        with self._loading:
            while (stamp := self._stamp()) != self._seen[0]:
                try:
                    text = Path(self._manifest).read_bytes() if stamp else b"{}"
                    self._seen = stamp, self._open(Manifest.model_validate_json(text))
                except (OSError, EOFError, ValueError) as error:
                    if stamp == self._stamp():  # Otherwise a writer has just retired a segment.
                        raise StoreError(
                            f"The index in {self.folder} is damaged, unreadable or from another version of"
                            " Turnrail; check its rights, or delete it and ingest again."
                        ) from error
            return self._seen[1]

    @contextmanager
    def writing(self) -> Iterator[Snapshot]:
        """Wait for other writers. On the way out, remove every segment that no commit names."""
        self._create()
        with self._explained(), FileLock(self.folder / _LOCK, mode=0o600):
            (self.folder / _SEGMENTS).mkdir(mode=0o700, exist_ok=True)
            try:
                yield self.snapshot()
            finally:
                kept = self.snapshot().segments
                for folder in (self.folder / _SEGMENTS).iterdir():
                    if folder.name not in kept:
                        # Windows refuses while a reader maps the files; the next writer tries again.
                        shutil.rmtree(folder, ignore_errors=True)

    def segment_folder(self, name: str) -> Path:
        return self.folder / _SEGMENTS / name

    def commit(self, manifest: Manifest) -> Snapshot:
        draft = self._manifest + ".new"
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(manifest.model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
        with self._loading:
            os.replace(draft, self._manifest)
            self._seen = self._stamp(), self._open(manifest)
            return self._seen[1]

    def copy_to(self, folder: Path) -> None:
        with self.writing():
            shutil.copytree(self.folder, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(_LOCK))

    def _create(self) -> None:
        with self._explained():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _open(self, manifest: Manifest) -> Snapshot:
        known = self._seen[1].segments
        segments = {name: known.get(name) or Segment(self.segment_folder(name)) for name in manifest.segments}
        return Snapshot(manifest, segments)

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = os.stat(self._manifest)
        except FileNotFoundError:
            return ()
        except OSError as error:
            raise self._unusable(error) from error
        return status.st_ino, status.st_mtime_ns, status.st_size

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._unusable(error) from error

    def _unusable(self, error: OSError) -> StoreError:
        cause = error.strerror or error
        return StoreError(f"The index in {self.folder} cannot be used ({cause}); fix that or name another.")
