"""One change to an index, from the first new chunk to the commit."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from turnrail.core.ids import new_id
from turnrail.retrieval.chunks import Chunk
from turnrail.retrieval.index import Index
from turnrail.retrieval.manifest import Document
from turnrail.retrieval.segment import Segment
from turnrail.retrieval.snapshot import Snapshot

SEGMENT_BYTES = 96 * 2**20
"""The text that is indexed in one go, which bounds the memory that ingestion takes."""
_SMALL_ROWS = 200
_FULL_ROWS = 50_000
_DEAD_SHARE = 0.25


class Revision:
    """Used under `Index.writing`."""

    def __init__(self, index: Index, base: Snapshot) -> None:
        self.base = base
        self.documents = dict(base.documents)
        self._index = index
        self._segments = dict(base.segments)
        self._name = new_id(12)
        self._pending: list[Chunk] = []
        self._bytes = 0

    def put(self, document: Document, chunks: Sequence[Chunk]) -> None:
        self.documents[document.name] = document._replace(
            segment=self._name if chunks else "", first=len(self._pending), size=len(chunks)
        )
        self._pending += chunks
        # Chinese gives three terms a character, so its bytes are a fair measure of the work.
        self._bytes += sum(len(chunk.text.encode()) * (1 if chunk.text.isascii() else 3) for chunk in chunks)
        if self._bytes > SEGMENT_BYTES:
            self._flush()

    def draft(self, **changes: Any) -> Snapshot:
        """The new state, with its segments on disk. Committing its manifest shows it to readers."""
        self._merge()
        self._flush()
        used = {document.segment for document in self.documents.values()}
        segments = {name: segment for name, segment in self._segments.items() if name in used}
        manifest = self.base.manifest.but(
            documents=tuple(self.documents.values()),
            segments={name: len(segment) for name, segment in segments.items()},
            **changes,
        )
        return Snapshot(manifest, segments)

    def _merge(self) -> None:
        """Keep segments few: rewrite those that are largely dead, or little bigger than the new one."""
        live: Counter[str] = Counter()
        for document in self.documents.values():
            live[document.segment] += document.size
        rows = len(self._pending)
        retired = set()
        for name in sorted(self.base.segments, key=live.__getitem__):
            dead = len(self._segments[name]) - live[name]
            small = (rows or dead) and live[name] <= min(_FULL_ROWS, max(_SMALL_ROWS, 2 * rows))
            if small or dead > _DEAD_SHARE * len(self._segments[name]):
                retired.add(name)
                rows += live[name]
        for document in [each for each in self.documents.values() if each.segment in retired]:
            self.put(document, list(map(self.base.chunk, self.base.rows(document))))

    def _flush(self) -> None:
        if self._pending:
            self._segments[self._name] = Segment.write(self._index.segment_folder(self._name), self._pending)
        self._name, self._pending, self._bytes = new_id(12), [], 0
