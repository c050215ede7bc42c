"""Which hits are worth a model's reading time, and when a query is worth a rewrite.

The thresholds are measured with benchmarks/retrieval_evidence.py.
"""

from collections.abc import Sequence

import numpy as np

from turnrail.retrieval.bm25 import Postings
from turnrail.retrieval.ranking import Scored
from turnrail.retrieval.terms import Query

SHARE_OF_BEST = 0.6
MIN_COVERAGE = 0.1
REWRITE_COVERAGE = 0.3
REWRITE_RIVAL = 0.8


def coverage(postings: Postings, query: Query, ranking: Sequence[Scored]) -> list[float]:
    """For each chunk, the share of the query's words that it holds, where rare words weigh more."""
    rows = np.array([each.row for each in ranking], np.intp)
    held, total = np.zeros(len(rows)), 0.0
    for term in map(postings.term, query.words):
        total += term.idf
        if term.rows is None:
            held += term.idf * (term.weights[rows] > 0)
        elif len(term.rows):
            held += term.idf * (term.rows.take(term.rows.searchsorted(rows), mode="clip") == rows)
    shares: list[float] = (held / (total or 1)).tolist()
    return shares


def strong(ranking: Sequence[Scored], covered: Sequence[float], min_similarity: float) -> list[Scored]:
    """Hits that share enough words or meaning with the query, and are not far behind the best that does."""
    related = [
        each
        for each, share in zip(ranking, covered, strict=True)
        if share >= MIN_COVERAGE or each.similarity >= min_similarity
    ]
    return [each for each in related if each.score >= SHARE_OF_BEST * related[0].score]


def is_doubtful(ranking: Sequence[Scored], covered: Sequence[float], min_similarity: float) -> bool:
    """Something matched, but the best hit covers little of the query and has a close rival."""
    return (
        len(ranking) > 1
        and 0 < covered[0] < REWRITE_COVERAGE
        and ranking[0].similarity < min_similarity
        and ranking[1].score >= REWRITE_RIVAL * ranking[0].score
    )
