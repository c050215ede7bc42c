"""An index with the vector index that goes with it, kept in step for searching and writing."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from turnrail.retrieval import ingestion
from turnrail.retrieval.files import scan
from turnrail.retrieval.index import Index
from turnrail.retrieval.labels import Rules, updated_rules
from turnrail.retrieval.manifest import Labels
from turnrail.retrieval.results import IngestReport, Progress
from turnrail.retrieval.revision import Revision
from turnrail.retrieval.searching import Search
from turnrail.retrieval.settings import Settings
from turnrail.retrieval.snapshot import Snapshot

if TYPE_CHECKING:
    from turnrail.retrieval.vectors import Vectors

T = TypeVar("T")


class Collection:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.index = Index(folder)
        self._settings = settings
        self._vectors: Vectors | None = None
        # Imported here, so that the lexical modes never pay for Chroma.
        if settings.chroma:
            from turnrail.retrieval import shared

            self._vectors = shared.SharedVectors(self.index, settings)
        elif settings.mode.embeds:
            from turnrail.retrieval import vectors

            self._vectors = vectors.Vectors(self.index, settings)

    def ready(self, progress: Progress) -> Snapshot:
        """The latest state, with a vector for every chunk if the mode needs them."""
        snapshot = self.index.snapshot()
        if self._vectors and self._vectors.is_behind(snapshot):
            with self.index.writing() as base:
                return self._vectors.catch_up(base, progress)
        return snapshot

    def search(
        self, work: Callable[[Search], T], groups: frozenset[str], tags: frozenset[str], progress: Progress
    ) -> T:
        interpret = self._vectors.interpret if self._vectors else None
        while True:
            snapshot = self.ready(progress)
            try:
                return work(Search(snapshot, self._settings, groups, tags, interpret))
            except Exception:
                # A writer may have retired a segment's vector index under this search.
                if interpret is None or self.index.snapshot() is snapshot:
                    raise

    def ingest(self, roots: Sequence[str], rules: Rules, progress: Progress) -> IngestReport:
        before = after = self.ready(progress)
        found = scan(roots)
        merged: Rules = updated_rules(before.manifest.rules, rules)
        changes = ingestion.compare(before.manifest, found.files, roots, merged)
        # With nothing to do there is no lock to wait for, and the folder may be read-only.
        if changes.stale or changes.gone or merged != before.manifest.rules:
            with self.index.writing() as before:
                found, merged = scan(roots), updated_rules(before.manifest.rules, rules)
                revision = Revision(self.index, before)
                changes, merged = ingestion.apply(revision, found.files, roots, merged, progress)
                after = self._commit(revision, progress, rules=merged)
        return ingestion.report(before.documents, after.documents, changes, found)

    def add_texts(self, texts: Mapping[str, str], labels: Labels, progress: Progress) -> None:
        self._change(lambda revision: ingestion.add_texts(revision, texts, labels), progress)

    def remove(self, names: Sequence[str], progress: Progress) -> int:
        return self._change(
            lambda revision: sum(bool(revision.documents.pop(name, None)) for name in names), progress
        )

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()

    def _change(self, edit: Callable[[Revision], T], progress: Progress) -> T:
        self.ready(progress)
        with self.index.writing() as base:
            revision = Revision(self.index, base)
            result = edit(revision)
            if revision.documents != base.documents:
                self._commit(revision, progress)
            return result

    def _commit(self, revision: Revision, progress: Progress, **changes: Any) -> Snapshot:
        draft = revision.draft(**changes)
        manifest = self._vectors.publish(revision.base, draft, progress) if self._vectors else draft.manifest
        return self.index.commit(manifest)
