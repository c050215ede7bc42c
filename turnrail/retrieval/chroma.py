"""Chunks in Chroma collections, and the embedded form of the vector index."""

import shutil
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import chromadb
import chromadb.config
import orjson

from turnrail.core.errors import StoreError, TurnrailError, one_line
from turnrail.retrieval.manifest import Document
from turnrail.retrieval.searching import Search
from turnrail.retrieval.segment import Array
from turnrail.retrieval.snapshot import Snapshot

T = TypeVar("T")

BATCH = 1000
"""Well under Chroma's own limit, and small enough for one HTTP request."""
COSINE: Any = {"hnsw": {"space": "cosine"}}
_COLLECTION = "chunks"

# Chroma shares one system for each folder across the process, and does not guard opening or closing it.
_opening = threading.RLock()


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, BATCH)):
        yield batch


def chunk_ids(document: Document) -> list[str]:
    """They follow from the content, so storing a chunk twice stores it once."""
    version = document.version
    return [f"{version}:{place}" for place in range(document.size)]


def store(
    collection: Any, snapshot: Snapshot, documents: Iterable[Document], embedder: str, *, texts: bool
) -> None:
    chunks = ((each, *chunk) for each in documents for chunk in enumerate(chunk_ids(each)))
    for batch in batches(chunks):
        rows = [snapshot.rows(document)[place] for document, place, _ in batch]
        collection.upsert(
            ids=[name for _, _, name in batch],
            embeddings=[
                snapshot.segments[d.segment].vectors(embedder)[d.first + place] for d, place, _ in batch
            ],
            metadatas=[_metadata(document) for document, _, _ in batch],
            documents=[orjson.dumps(tuple(snapshot.chunk(row))).decode() for row in rows] if texts else None,
        )


def nearest(
    collection: Any, search: Search, vector: Array, count: int, segment: str | None = None
) -> list[int]:
    """Rows of the snapshot. Access groups and tags filter inside Chroma, before it ranks."""
    snapshot, visible = search.snapshot, search.visible
    where = None if visible is None else _where(search.groups, search.tags)
    asked = count
    while True:
        ids = collection.query(query_embeddings=[vector], n_results=asked, where=where, include=[])["ids"][0]
        # The collection may also hold chunks that have been replaced, or are not committed yet.
        rows = []
        for version, place in (name.split(":") for name in ids):
            document = snapshot.versions.get(version)
            if document and segment in (None, document.segment):
                rows.append(snapshot.rows(document)[int(place)])
        rows = [row for row in rows if visible is None or visible[row]]
        if len(rows) >= count or len(ids) < asked:
            return rows
        asked *= 4


@contextmanager
def explained(place: object, remedy: str) -> Iterator[None]:
    try:
        yield
    except TurnrailError:
        raise
    except Exception as error:  # Chroma raises bare exceptions, its own and those of its HTTP client.
        cause = one_line(error)
        raise StoreError(f"Chroma at {place} failed ({cause}); {remedy}.") from error


class EmbeddedChroma:
    """One database for each segment, written once.

    An embedded Chroma never sees another process's writes, and its queries fail during them. A database
    that nobody writes to again has neither trouble, and a kill cannot leave it half changed.
    """

    def __init__(self) -> None:
        self._open: dict[Path, tuple[Any, Any]] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, _close, self._open, ())

    def is_built(self, snapshot: Snapshot, embedder: str) -> bool:
        return all(segment.addition("chroma", embedder).exists() for segment in snapshot.segments.values())

    def build(self, snapshot: Snapshot, embedder: str) -> None:
        for name, segment in snapshot.segments.items():
            folder = segment.addition("chroma", embedder)
            if folder.exists():
                continue
            draft = folder.with_suffix(".new")
            shutil.rmtree(draft, ignore_errors=True)
            with explained(draft, "check the free space and ingest again"):
                client = _client(draft)
                try:
                    collection = client.create_collection(
                        _COLLECTION, configuration=COSINE, embedding_function=None
                    )
                    own = (each for each in snapshot.manifest.documents if each.segment == name)
                    store(collection, snapshot, own, embedder, texts=False)
                finally:
                    with _opening:
                        client.close()
            draft.rename(folder)

    def nearest(self, search: Search, embedder: str, vector: Array, count: int) -> list[int]:
        folders = {name: each.addition("chroma", embedder) for name, each in search.snapshot.segments.items()}
        rows = []
        with self._lock:
            _close(self._open, list(folders.values()))
            for name, folder in folders.items():
                with explained(folder, "delete the index and ingest again"):
                    if folder not in self._open:
                        folder.stat()  # Opening a retired segment's database would create it again.
                        client = _client(folder)
                        self._open[folder] = (
                            client,
                            client.get_collection(_COLLECTION, embedding_function=None),
                        )
                    rows += nearest(self._open[folder][1], search, vector, count, name)
        return rows

    def close(self) -> None:
        with self._lock:
            _close(self._open, ())


def _client(folder: Path) -> Any:
    # Named, because Chroma would otherwise take a server from the environment or a .env file.
    settings = chromadb.config.Settings(
        anonymized_telemetry=False, chroma_api_impl="chromadb.api.rust.RustBindingsAPI"
    )
    with _opening:
        return chromadb.PersistentClient(folder, settings)


def _close(clients: dict[Path, tuple[Any, Any]], kept: Sequence[Path]) -> None:
    for folder in clients.keys() - kept:
        with _opening:
            clients.pop(folder)[0].close()


def _metadata(document: Document) -> dict[str, Any]:
    lists = {"groups": list(document.labels.groups), "tags": list(document.labels.tags)}
    return {"public": not lists["groups"], **{key: names for key, names in lists.items() if names}}


def _where(groups: frozenset[str], tags: frozenset[str]) -> dict[str, Any]:
    def either(clauses: list[dict[str, Any]]) -> dict[str, Any]:
        return {"$or": clauses} if len(clauses) > 1 else clauses[0]

    allowed = either([{"public": True}, *({"groups": {"$contains": group}} for group in groups)])
    return {"$and": [allowed, either([{"tags": {"$contains": tag}} for tag in tags])]} if tags else allowed
