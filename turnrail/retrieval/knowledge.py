"""Documents that an agent answers from."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

from turnrail.core.cancellation import cancelled
from turnrail.core.errors import InputError
from turnrail.core.evidence import Findings
from turnrail.retrieval.chunks import well_formed
from turnrail.retrieval.files import Source, StrPath, checked_path, names
from turnrail.retrieval.folders import cache_folder, named_folder, private_folder
from turnrail.retrieval.labels import rules_of
from turnrail.retrieval.manifest import Labels
from turnrail.retrieval.results import Hit, IngestReport, Progress
from turnrail.retrieval.settings import Reranker, Settings, checked_mode, positive

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

    from turnrail.retrieval.collection import Collection

_log = logging.getLogger("turnrail")
_NONE: frozenset[str] = frozenset()


def _quietly(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who is not watching."""


class Knowledge:
    """Files, folders and texts, indexed for search. Nothing is read until the first search or `ingest`.

    `index` is the folder of the index; by default it is kept in the user's cache. `mode` defaults to
    `hybrid`, or to `hybrid_embedding` when there is an `embedder` or a `chroma` server. A turn gets at
    most `limit` hits.
    """

    def __init__(
        self,
        *paths: StrPath | Source,
        index: StrPath | None = None,
        mode: str | None = None,
        embedder: "str | Embeddings | None" = None,
        chroma: str | None = None,
        rewrite: Literal["auto", "always", "off"] = "auto",
        reranker: Reranker | None = None,
        limit: int = 4,
        per_source: int = 3,
        min_similarity: float = 0.35,
    ) -> None:
        self.mode = checked_mode(mode, embedder, chroma)
        self._settings = Settings(self.mode, embedder, chroma, rewrite, reranker, per_source, min_similarity)
        self._limit = positive(limit, "limit")
        self._roots = [path.path if isinstance(path, Source) else checked_path(path) for path in paths]
        self._rules = rules_of(path for path in paths if isinstance(path, Source))
        self._folder = None if index is None else named_folder(index)
        self._collection: Collection | None = None
        self._current = False
        self._lock = threading.RLock()

    def ingest(self, progress: Progress | None = None) -> IngestReport:
        """Bring the index up to date with the paths. Only new and changed files are read."""
        with self._lock:
            report = self._open().ingest(self._roots, self._rules, progress or _quietly)
            self._current = True
            return report

    def add_texts(
        self,
        texts: Mapping[str, str],
        *,
        tags: Iterable[str] = (),
        groups: Iterable[str] = (),
        untrusted: bool = False,
    ) -> None:
        """Add plain or Markdown texts by source name. A known name gets the new text, and loses no label."""
        if not isinstance(texts, Mapping) or not all(_is_named_text(*item) for item in texts.items()):
            raise InputError("add_texts takes a mapping of source names to strings, such as {'faq': '...'}.")
        labels = Labels(names(tags, "tags"), names(groups, "groups"), bool(untrusted))
        self._own().add_texts(texts, labels, _quietly)

    def remove(self, *sources: str) -> int:
        """Take sources out, and say how many there were. A file under the paths returns with `ingest`."""
        return self._own().remove(sources, _quietly)

    def search(
        self,
        query: str | Sequence[str],
        limit: int = 5,
        *,
        groups: Iterable[str] = (),
        tags: Iterable[str] = (),
    ) -> list[Hit]:
        """The best chunks that these groups may see. Several wordings of a query are fused."""
        queries = [query] if isinstance(query, str) else query
        if not isinstance(queries, Sequence) or not all(isinstance(each, str) for each in queries):
            raise InputError(f"A query is a string or a list of strings; got {type(query).__name__}.")
        positive(limit, "limit")
        scope = _scope(groups, "groups"), _scope(tags, "tags")
        return self._ready().search(lambda search: search.hits(queries, limit), *scope, _quietly)

    async def start(self) -> None:
        await self._in_thread(self._prepare)

    async def find(self, queries: Sequence[str], *, groups: Sequence[str]) -> Findings:
        def work(progress: Progress) -> Findings:
            scope = _scope(groups, "groups"), _NONE
            return self._ready(progress).search(lambda s: s.findings(queries, self._limit), *scope, progress)

        findings: Findings = await self._in_thread(work)
        return findings

    def close(self) -> None:
        """Release Chroma's files and connections. A later search opens them again."""
        if self._collection:
            self._collection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    async def _in_thread(self, work: Callable[[Progress], Any]) -> Any:
        abandoned = False

        def progress(stage: str, done: int, total: int) -> None:
            if abandoned:
                raise cancelled()

        try:
            return await asyncio.to_thread(work, progress)
        finally:
            abandoned = True

    def _prepare(self, progress: Progress) -> None:
        report = self.ingest(progress)
        for name, problem in report.failed.items():
            _log.warning("%s was left out of the knowledge base. %s", name, problem)
        if report.skipped and not report.chunks:
            _log.warning(
                "The knowledge base is empty: files such as %s have no reader; convert them.",
                report.skipped[0],
            )

    def _ready(self, progress: Progress = _quietly) -> "Collection":
        if self._collection and self._collection.index.is_lost:
            self._current = False
        if not self._current:
            with self._lock:
                if not self._current:
                    self._prepare(progress)
        return self._collection or self._open()

    def _open(self) -> "Collection":
        from turnrail.retrieval.collection import Collection

        if self._collection is None:
            if self._folder is None and not self._roots and not self._settings.chroma:
                self._folder = private_folder(self)
            folder = self._folder or cache_folder(self._roots, self._rules, self._settings)
            self._collection = Collection(folder, self._settings)
            if self._folder is None:  # The cache holds nothing that cannot be read again.
                self._collection.index.discard_if_damaged()
        return self._collection

    def _own(self) -> "Collection":
        """The index, for a change that the paths do not explain. That may not go into the shared cache."""
        with self._lock:
            collection = self._ready()
            if self._folder is None and not self._settings.chroma:
                folder = private_folder(self)
                collection.index.copy_to(folder)
                collection.close()
                self._folder, self._collection = folder, None
            return self._open()


def _scope(values: Iterable[str], what: str) -> frozenset[str]:
    return frozenset(names(values, what)) if values else _NONE


def _is_named_text(name: object, text: object) -> bool:
    return isinstance(name, str) and isinstance(text, str) and bool(name) and well_formed(name) == name
