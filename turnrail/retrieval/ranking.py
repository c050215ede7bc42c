"""One query's scores, in each of the five modes."""

from collections import Counter
from collections.abc import Callable
from itertools import repeat
from typing import NamedTuple

import numpy as np

from turnrail.retrieval.bm25 import contenders
from turnrail.retrieval.results import Mode
from turnrail.retrieval.segment import HASH_DIMENSIONS, Array, Segment, unit
from turnrail.retrieval.snapshot import Snapshot
from turnrail.retrieval.terms import Query

# Measured with benchmarks/retrieval_quality.py. BM25 counts as a share of the query's best score.
HASH_WEIGHT = 0.1
EMBEDDING_WEIGHT = 3.0
_FEEDBACK_HITS, _FEEDBACK_WEIGHT = 3, 0.5
_DECISIVE_LEAD = 3.0
_POOL = 50
"""Candidates from each side of `hybrid_embedding`."""


class Scored(NamedTuple):
    row: int
    score: float
    names: tuple[str, ...]
    values: tuple[float, ...]
    similarity: float = 0.0
    """The embedder's cosine, times the trust in it."""

    @classmethod
    def of(cls, row: int, parts: dict[str, float]) -> "Scored":
        return cls(row, sum(parts.values()), tuple(parts), tuple(parts.values()))

    @property
    def parts(self) -> dict[str, float]:
        return dict(zip(self.names, self.values, strict=True))


class Meaning(NamedTuple):
    """A query in an embedder's space."""

    vector: Array
    trust: float
    matrix: Callable[[Segment], Array]
    nearest: Callable[[int], Array]
    """That many visible rows from the vector index, ascending."""


def rank_lexically(
    snapshot: Snapshot, mode: Mode, query: Query, visible: Array | None, count: int
) -> list[Scored]:
    bm25 = _bm25(snapshot, query, visible)
    if mode is Mode.BM25:
        rows = contenders(bm25, count)
        return _best(rows, count, bm25=bm25[rows])
    if mode is Mode.HASH_LEXICAL:
        rows = (bm25 > 0).nonzero()[0]
        return _best(rows, count, hash_lexical=_hashed(snapshot, query, rows))
    # The hashed part is at most HASH_WEIGHT, so a row further than that below the cut cannot pass it.
    rows = contenders(bm25, count, slack=HASH_WEIGHT)
    scores = bm25[rows]
    hashed = HASH_WEIGHT * _hashed(snapshot, query, rows)
    return _best(rows, count, bm25=scores / scores.max(initial=1e-9), hash_lexical=hashed)


def rank_by_meaning(
    snapshot: Snapshot, mode: Mode, query: Query, meaning: Meaning, visible: Array | None, count: int
) -> list[Scored]:
    if mode is Mode.EMBEDDING:
        rows = meaning.nearest(count)
        cosines = snapshot.similarity(meaning.matrix, rows, meaning.vector)
        best = _best(rows, count, embedding=cosines)
    else:
        bm25, pool = _bm25(snapshot, query, visible), max(count, _POOL)
        leaders = contenders(bm25, pool)
        leaders = leaders[np.argsort(-bm25[leaders], kind="stable")[:pool]]
        rows = np.union1d(leaders, meaning.nearest(pool))
        lexical = bm25[rows] / bm25.max(initial=1e-9)
        weight = EMBEDDING_WEIGHT * meaning.trust * _openness(bm25[leaders] / snapshot.postings.top_idf)
        cosines = refined = snapshot.similarity(meaning.matrix, rows, meaning.vector)
        if len(rows) >= _POOL:
            # The first few hits say more about the subject than a short query does, so it moves their way.
            first = rows[np.argsort(-lexical - weight * cosines)[:_FEEDBACK_HITS]]
            subject = np.mean([snapshot.vector(meaning.matrix, row) for row in first], axis=0)
            refined = snapshot.similarity(
                meaning.matrix, rows, unit(meaning.vector + _FEEDBACK_WEIGHT * subject)
            )
        best = _best(rows, count, bm25=lexical, embedding=weight * np.maximum(refined, 0))
    similarity = dict(zip(rows.tolist(), (cosines * meaning.trust).tolist(), strict=True))
    return [each._replace(similarity=similarity[each.row]) for each in best if each.score > 0]


def _openness(leaders: Array) -> float:
    """How undecided BM25 is, from 0 to 1, given its best scores in units of one very rare term.

    A chunk that leads the tenth by several rare terms is the answer, whatever an embedder makes of it. This
    is what keeps an English embedder from spoiling Chinese.
    """
    lead = float(leaders[:1].sum() - leaders[9:10].sum())
    return 1 / (1 + (lead / _DECISIVE_LEAD) ** 4)


def _bm25(snapshot: Snapshot, query: Query, visible: Array | None) -> Array:
    postings = snapshot.postings
    scores = postings.scores(map(postings.term, query.terms))
    if visible is not None:
        scores[: snapshot.size] *= visible
    return scores


def _hashed(snapshot: Snapshot, query: Query, rows: Array) -> Array:
    vector = [0.0] * HASH_DIMENSIONS
    for text, times in Counter(query.terms).items():
        term = snapshot.postings.term(text)
        if len(term.weights):  # A term that no chunk holds could only add collisions.
            key = int(term.key)
            vector[key % HASH_DIMENSIONS] += term.idf * (-times if key >> 63 else times)
    direction = np.array(vector, np.float32)
    direction /= max(float(direction @ direction) ** 0.5, 1e-12)
    return np.maximum(snapshot.similarity(lambda segment: segment.hashed, rows, direction), 0)


def _best(rows: Array, count: int, **parts: Array) -> list[Scored]:
    first, *others = parts.values()
    total = sum(others, first)
    if len(total) > 20 * count:
        near = (total >= np.partition(total, -count)[-count]).nonzero()[0]
        order = near[(-total[near]).argsort(kind="stable")[:count]]
    else:
        order = (-total).argsort(kind="stable")[:count]
    names = repeat(tuple(parts))
    values = zip(*(part[order].tolist() for part in parts.values()), strict=True)
    return list(map(Scored, rows[order].tolist(), total[order].tolist(), names, values))
