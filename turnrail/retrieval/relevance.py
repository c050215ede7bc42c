"""Which hits are worth a model's reading time, and when a query is worth a rewrite.

The thresholds are measured with benchmarks/retrieval_evidence.py. They lean towards keeping a hit: a weak
one costs tokens, and a lost one costs the answer.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from turnrail.retrieval.ranking import Scored
from turnrail.retrieval.snapshot import Snapshot
from turnrail.retrieval.terms import Query

SHARE_OF_BEST = 0.5
MIN_COVERAGE = 0.15
REWRITE_COVERAGE = 0.3
REWRITE_RIVAL = 0.8
_FEW_CHUNKS = 100
"""Below this, most words of any message are in no chunk, so one shared word is enough."""
_QUESTION_WORDS = 12
"""A message with more words than this is measured as if it had only its rarest."""


class Sifted(NamedTuple):
    kept: list[Scored]
    doubtful: bool
    """The best hit covers little of the query, has a close rival, and more matched than a turn is given."""


def sift(
    snapshot: Snapshot, query: Query, ranking: Sequence[Scored], limit: int, min_similarity: float
) -> Sifted:
    """Keep hits that share enough words or meaning with the query, and are not far behind the best."""
    if not ranking:
        return Sifted([], False)
    least = MIN_COVERAGE if snapshot.size >= _FEW_CHUNKS else 0.0
    covered = _coverage(snapshot, query, ranking)
    related = [
        (each, share)
        for each, share in zip(ranking, covered, strict=True)
        if share > least or each.similarity >= min_similarity
    ]
    if not related:
        return Sifted([], False)
    best, share = related[0]
    doubtful = (
        share < REWRITE_COVERAGE
        and best.similarity < min_similarity
        and len(related) > limit
        and related[1][0].score >= REWRITE_RIVAL * best.score
    )
    return Sifted([each for each, _ in related if each.score >= SHARE_OF_BEST * best.score], doubtful)


def _coverage(snapshot: Snapshot, query: Query, ranking: Sequence[Scored]) -> list[float]:
    """For each chunk, the share of the query's words that it holds, where rare words weigh more."""
    rows = np.array([each.row for each in ranking], np.int32)
    terms = list(map(snapshot.postings.term, query.words))
    held = np.zeros(len(rows))
    for term in terms:
        if term.rows is None:
            held[term.weights.take(rows) > 0] += term.idf
        elif len(term.rows):
            held[term.rows.take(term.rows.searchsorted(rows), mode="clip") == rows] += term.idf
    total = sum(sorted(term.idf for term in terms)[-_QUESTION_WORDS:])
    shares: list[float] = (held / (total or 1)).tolist()
    return shares
