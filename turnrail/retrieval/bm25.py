"""BM25 over postings arrays, with the statistics of the live chunks of all segments."""

import threading
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from turnrail.retrieval.segment import Array, Segment, Statistics, hashes

_CACHE_BYTES = 128 * 2**20
_CACHE_BYTES_PER_ROW = 800
"""A term's weights grow with the index, so a cache of one size would hold ever fewer terms."""
_ENTRY_BYTES = 500
_DENSE_SHARE = 8
"""Adding a whole row of weights beats scattering them once one chunk in this many holds the term."""
_LANES = 512


class Term(NamedTuple):
    key: np.uint64
    idf: float
    rows: Array | None
    """None when `weights` has a place for every row."""
    weights: Array


class Postings:
    def __init__(self, segments: Sequence[tuple[int, Segment]], live: Array) -> None:
        self._segments = segments
        self._size = len(live)
        self._live = [None if (own := live[at : at + len(part)]).all() else own for at, part in segments]
        lengths = np.concatenate([np.empty(0, np.int32), *(part.lengths for _, part in segments)])
        count = max(1, int(live.sum()))
        self._statistics = stats = Statistics.of_index(count, max(1, int(lengths[live].sum())) / count)
        self._damping = (stats.k1 * (1 - stats.b + stats.b * lengths / stats.avgdl)).astype(np.float32)
        self.top_idf = stats.rarity(1)
        self._terms: dict[str, Term] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def term(self, text: str) -> Term:
        term = self._terms.get(text)
        if term is None:
            term = self._weigh(hashes([text])[0])
            with self._lock:
                self._bytes += _ENTRY_BYTES + term.weights.nbytes * (1 if term.rows is None else 2)
                if self._bytes > max(_CACHE_BYTES, _CACHE_BYTES_PER_ROW * self._size):
                    self._terms, self._bytes = {}, 0
                self._terms[text] = term
        return term

    def scores(self, terms: Iterable[Term]) -> Array:
        """Every row's score, padded with zeros to the width that `contenders` reads."""
        padded = np.zeros(-(-self._size // _LANES) * _LANES, np.float32)
        scores = padded[: self._size]
        for term in terms:
            if term.rows is None:
                scores += term.weights
            else:
                np.add.at(scores, term.rows, term.weights)
        return padded

    def _find(self, key: np.uint64) -> tuple[Array, Array]:
        """The live rows that hold a term, and how often. From one whole segment, nothing is copied."""
        found = []
        for (start, segment), live in zip(self._segments, self._live, strict=True):
            rows, counts = segment.postings(key)
            if live is not None:
                kept = live.take(rows)
                rows, counts = rows[kept], counts[kept]
            found.append((rows + start if start else rows, counts))
        if len(found) == 1:
            return found[0]
        return np.concatenate([rows for rows, _ in found]), np.concatenate([counts for _, counts in found])

    def _weigh(self, key: np.uint64) -> Term:
        rows, counts = self._find(key)
        # A term that no chunk holds scores nothing, and counts as the rarest kind in a query.
        idf = self._statistics.rarity(max(1, len(rows)))
        weights = counts.astype(np.float32)
        weights /= self._damping.take(rows) + weights
        weights *= idf * (self._statistics.k1 + 1)
        if len(rows) * _DENSE_SHARE <= self._size:
            return Term(key, idf, rows, weights)
        dense = np.zeros(self._size, np.float32)
        dense[rows] = weights
        return Term(key, idf, None, dense)


def contenders(scores: Array, count: int, slack: float = 0.0) -> Array:
    """The ascending rows that score at all and may be among the best `count`.

    `slack` widens the field by that share of the top score, for a caller who will add up to as much.
    """
    floor = 0.0
    if len(scores) > _LANES > count:
        # The best of each lane are distinct rows, so they bound the cut without a partition of all rows.
        best = scores.reshape(-1, _LANES).max(axis=0)
        best.sort()
        floor = best[-count] - slack * best[-1]
    return (scores >= floor if floor > 0 else scores > 0).nonzero()[0]
