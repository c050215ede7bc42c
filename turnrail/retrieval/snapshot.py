"""An index as it was at one commit. Its chunks are numbered in one run across the segments."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate

import numpy as np

from turnrail.retrieval.bm25 import Postings
from turnrail.retrieval.chunks import Chunk
from turnrail.retrieval.manifest import Document, Labels, Manifest
from turnrail.retrieval.segment import Array, Segment

_CACHED_MASKS = 32


class Snapshot:
    def __init__(self, manifest: Manifest, segments: Mapping[str, Segment]) -> None:
        self.manifest = manifest
        self.segments = segments
        self._parts = list(segments.values())
        *self._starts, self.size = accumulate(map(len, self._parts), initial=0)
        self.starts = dict(zip(segments, self._starts, strict=True))
        self._masks: dict[tuple[frozenset[str], frozenset[str]], Array | None] = {}

    @cached_property
    def documents(self) -> dict[str, Document]:
        return {document.name: document for document in self.manifest.documents}

    @cached_property
    def versions(self) -> dict[str, Document]:
        return {document.version: document for document in self.manifest.documents}

    @cached_property
    def postings(self) -> Postings:
        return Postings(list(zip(self._starts, self._parts, strict=True)), self._owners >= 0)

    def rows(self, document: Document) -> range:
        first = self.starts.get(document.segment, 0) + document.first
        return range(first, first + document.size)

    def document(self, row: int) -> Document:
        return self.manifest.documents[int(self._owners[row])]

    def chunk(self, row: int) -> Chunk:
        at = bisect_right(self._starts, row) - 1
        return self._parts[at].chunk(row - self._starts[at])

    def vector(self, matrix: Callable[[Segment], Array], row: int) -> Array:
        at = bisect_right(self._starts, row) - 1
        return np.asarray(matrix(self._parts[at])[row - self._starts[at]])

    def similarity(self, matrix: Callable[[Segment], Array], rows: Array, vector: Array) -> Array:
        """The cosine of `vector` with each of these ascending rows of the segments' matrices."""
        cuts = rows.searchsorted([*self._starts, self.size])
        scores = np.empty(len(rows), np.float32)
        for start, segment, low, high in zip(self._starts, self._parts, cuts, cuts[1:], strict=False):
            local, vectors = rows[low:high] - start, matrix(segment)
            many = len(local) > len(segment) // 4
            scores[low:high] = (vectors @ vector)[local] if many else vectors.take(local, axis=0) @ vector
        return scores

    def visible(self, groups: frozenset[str], tags: frozenset[str]) -> Array | None:
        """Which rows a search may rank, or None when it may rank every live one."""
        key = groups, tags
        masks = self._masks
        if key not in masks:
            labels, kinds = self._labels
            allowed = [
                (not each.groups or not groups.isdisjoint(each.groups))
                and (not tags or not tags.isdisjoint(each.tags))
                for each in labels
            ]
            masks = {**masks} if len(masks) < _CACHED_MASKS else {}
            masks[key] = None if all(allowed) else np.array([*allowed, False])[kinds[self._owners]]
            self._masks = masks
        return masks[key]

    @cached_property
    def _owners(self) -> Array:
        """Each row's place in the list of documents, or -1 once its document is replaced or removed."""
        owners = np.full(self.size, -1, np.int32)
        for number, document in enumerate(self.manifest.documents):
            rows = self.rows(document)
            owners[rows.start : rows.stop] = number
        return owners

    @cached_property
    def _labels(self) -> tuple[list[Labels], Array]:
        distinct: dict[Labels, int] = {}
        kinds = [distinct.setdefault(document.labels, len(distinct)) for document in self.manifest.documents]
        return list(distinct), np.array([*kinds, -1], np.int32)
