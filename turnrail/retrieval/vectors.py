"""Keeping a vector for every chunk, all from one embedder."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from turnrail.core.errors import ConfigError
from turnrail.retrieval.chroma import EmbeddedChroma
from turnrail.retrieval.embedders import Embedder, make_embedder
from turnrail.retrieval.index import Index
from turnrail.retrieval.manifest import Manifest
from turnrail.retrieval.ranking import Meaning
from turnrail.retrieval.results import Progress
from turnrail.retrieval.searching import Search
from turnrail.retrieval.segment import Array, Segment
from turnrail.retrieval.settings import LOCAL, NGRAM, Settings
from turnrail.retrieval.snapshot import Snapshot

_BATCH = 64


class Vectors:
    """Segments hold the vectors, and Chroma indexes them. This form keeps Chroma in the index folder."""

    def __init__(self, index: Index, settings: Settings) -> None:
        self._index = index
        self._embedder: Embedder | None = make_embedder(settings.embedder) if settings.embedder else None
        self._embedded = EmbeddedChroma()
        self._complete: Snapshot | None = None

    def is_behind(self, snapshot: Snapshot) -> bool:
        """Whether chunks lack vectors, as they do when a lexical mode has written them."""
        if snapshot is not self._complete:
            if not self._embedded.is_built(snapshot, self._chosen(snapshot.manifest.embedder).name):
                return True
            if snapshot.size and snapshot.manifest.embedder is None:
                return True
            self._complete = snapshot
        return False

    def catch_up(self, base: Snapshot, progress: Progress) -> Snapshot:
        return self._index.commit(self.publish(base, base, progress)) if self.is_behind(base) else base

    def publish(self, base: Snapshot, draft: Snapshot, progress: Progress) -> Manifest:
        """Make a draft searchable, and give the manifest to commit."""
        manifest = self._embed(draft, known_vectors(base), progress)
        self._embedded.build(draft, self._chosen(manifest.embedder).name)
        return manifest

    def interpret(self, search: Search, text: str) -> Meaning:
        manifest = search.snapshot.manifest
        embedder = self._chosen(manifest.embedder)
        vector, trust = embedder.query(text)
        self._check_width(len(vector), manifest.dimensions)

        def nearest(count: int) -> Array:
            if not vector.any():
                return np.empty(0, np.intp)
            rows = np.unique(np.array(self._nearest(search, vector, count), np.intp))
            if len(rows) < count and search.visible is not None:
                # Chroma's graph can leave an outlier unlinked, and it may be all that this user can see.
                return search.visible.nonzero()[0]
            return rows

        return Meaning(vector, trust, partial(Segment.vectors, embedder=embedder.name), nearest)

    def close(self) -> None:
        self._embedded.close()

    def _nearest(self, search: Search, vector: Array, count: int) -> list[int]:
        return self._embedded.nearest(search, self._chosen(None).name, vector, count)

    def _chosen(self, remembered: str | None) -> Embedder:
        """The given embedder if it is the index's own. With none given, the index's own."""
        if self._embedder is None:
            if remembered is None:
                return make_embedder(NGRAM)  # Not kept: another process may fill the index first.
            self._embedder = make_embedder(remembered if remembered.startswith(LOCAL) else NGRAM)
        if remembered not in (None, self._embedder.name):
            raise ConfigError(
                f"The index was built with the embedder {remembered}, not {self._embedder.name};"
                " give that one as embedder=, or use a new index."
            )
        return self._embedder

    def _check_width(self, width: int, dimensions: int | None) -> int:
        if dimensions not in (None, width):
            raise ConfigError(
                f"The index holds vectors of {dimensions} dimensions and the embedder gave {width};"
                " give the embedder that built it, or use a new index."
            )
        return width

    def _embed(self, draft: Snapshot, known: Iterable[tuple[int, Array]], progress: Progress) -> Manifest:
        """Give each segment its vectors. Text that has a `known` vector is not embedded again."""
        embedder, dimensions = self._chosen(draft.manifest.embedder), draft.manifest.dimensions
        if draft.size:
            self._embedder = embedder
        lacking = [each for each in draft.segments.values() if not each.has_vectors(embedder.name)]
        places = {key: (each, row) for each in lacking for row, key in enumerate(each.fingerprints.tolist())}
        vectors = {key: vector for key, vector in known if key in places} if places else {}
        missing = [key for key in places if key not in vectors]
        for start in range(0, len(missing), _BATCH):
            progress("embedding", start, len(missing))
            keys = missing[start : start + _BATCH]
            made = embedder.documents(
                [each.chunk(row).searchable for each, row in map(places.__getitem__, keys)]
            )
            dimensions = self._check_width(made.shape[1], dimensions)
            vectors.update(zip(keys, made, strict=True))
        progress("embedding", len(missing), len(missing))
        for segment in lacking:
            segment.add_vectors(
                embedder.name, np.stack([vectors[key] for key in segment.fingerprints.tolist()])
            )
        for segment in draft.segments.values():
            dimensions = self._check_width(segment.vectors(embedder.name).shape[1], dimensions)
        return (
            draft.manifest.but(embedder=embedder.name, dimensions=dimensions)
            if draft.size
            else draft.manifest
        )


def known_vectors(snapshot: Snapshot) -> Iterable[tuple[int, Array]]:
    embedder = snapshot.manifest.embedder
    for segment in snapshot.segments.values():
        if embedder and segment.has_vectors(embedder):
            yield from zip(segment.fingerprints.tolist(), segment.vectors(embedder), strict=True)
