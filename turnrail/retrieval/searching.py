"""A search of one snapshot, from the queries to hits or to a turn's evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from turnrail.core.evidence import Evidence, Findings
from turnrail.retrieval.chunks import well_formed
from turnrail.retrieval.fusion import diversify, fuse, rescore
from turnrail.retrieval.ranking import Meaning, Scored, rank_by_meaning, rank_lexically
from turnrail.retrieval.relevance import sift
from turnrail.retrieval.results import Hit
from turnrail.retrieval.segment import Array
from turnrail.retrieval.settings import Settings
from turnrail.retrieval.snapshot import Snapshot
from turnrail.retrieval.terms import Query, parse_query

_QUERY_CHARS = 2000
_RERANKED = 20


@dataclass(slots=True)
class Search:
    snapshot: Snapshot
    settings: Settings
    groups: frozenset[str]
    tags: frozenset[str]
    interpret: Callable[["Search", str], Meaning] | None

    @property
    def visible(self) -> Array | None:
        return self.snapshot.visible(self.groups, self.tags)

    def hits(self, texts: Sequence[str], limit: int) -> list[Hit]:
        queries = _queries(texts)
        rankings = [self._rank(query, limit) for query in queries]
        return [self._hit(each) for each in self._shortlist(queries, rankings, limit)]

    def findings(self, texts: Sequence[str], limit: int) -> Findings:
        queries, settings = _queries(texts), self.settings
        sifted = [
            sift(self.snapshot, query, self._rank(query, limit), limit, settings.min_similarity)
            for query in queries
            if query.words
        ]
        rankings = [each.kept for each in sifted]
        doubtful = any(each.doubtful for each in sifted)
        wanted = settings.rewrite == "always" or (settings.rewrite == "auto" and doubtful)
        evidence = tuple(map(self._evidence, self._shortlist(queries, rankings, limit)))
        return Findings(evidence=evidence, needs_rewrite=wanted and len(queries) == 1)

    def _rank(self, query: Query, limit: int) -> list[Scored]:
        snapshot, mode = self.snapshot, self.settings.mode
        if not snapshot.size:
            return []
        visible = self.visible
        count = max(2 * limit, _RERANKED if self.settings.reranker else 0)
        if self.interpret is None:
            return rank_lexically(snapshot, mode, query, visible, count)
        return rank_by_meaning(snapshot, mode, query, self.interpret(self, query.text), visible, count)

    def _shortlist(
        self, queries: Sequence[Query], rankings: Sequence[list[Scored]], limit: int
    ) -> list[Scored]:
        ranking = fuse(rankings)
        if self.settings.reranker and ranking:
            texts = [self.snapshot.chunk(each.row).text for each in ranking]
            ranking = rescore(ranking, self.settings.reranker(queries[0].text, texts))
        return diversify(
            ranking, lambda row: self.snapshot.document(row).name, self.settings.per_source, limit
        )

    def _hit(self, scored: Scored) -> Hit:
        document, chunk = self.snapshot.document(scored.row), self.snapshot.chunk(scored.row)
        return Hit(
            source=document.name,
            location=chunk.location,
            text=chunk.text,
            score=scored.score,
            parts=scored.parts,
            tags=document.labels.tags,
            untrusted=document.labels.untrusted,
        )

    def _evidence(self, scored: Scored) -> Evidence:
        hit = self._hit(scored)
        score = round(hit.score, 4)
        return Evidence(
            source=hit.source, location=hit.location, text=hit.text, score=score, untrusted=hit.untrusted
        )


def _queries(texts: Sequence[str]) -> list[Query]:
    return [parse_query(well_formed(_ends(text))) for text in dict.fromkeys(texts) if text.strip()]


def _ends(text: str) -> str:
    """The question in a long message comes before what was pasted, or after it."""
    half = _QUERY_CHARS // 2
    return text if len(text) <= _QUERY_CHARS else f"{text[:half]}\n{text[-half:]}"
