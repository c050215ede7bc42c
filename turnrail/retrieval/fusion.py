"""Several rankings into one short list: fusion, reranking and source diversity."""

import math
from collections.abc import Callable, Sequence

from turnrail.core.errors import ConfigError
from turnrail.retrieval.ranking import Scored


def fuse(rankings: Sequence[Sequence[Scored]]) -> list[Scored]:
    """A chunk earns its score plus 1/(rank + 1) from each variant of the query that found it."""
    if len(rankings) == 1:
        return list(rankings[0])
    earned: dict[int, dict[str, float]] = {}
    for ranking in rankings:
        for rank, each in enumerate(ranking):
            parts = earned.setdefault(each.row, {})
            for name, value in (*each.parts.items(), ("rank", 1 / (rank + 1))):
                parts[name] = parts.get(name, 0.0) + value
    return _ordered([Scored.of(row, parts) for row, parts in earned.items()])


def rescore(ranking: Sequence[Scored], scores: Sequence[float]) -> list[Scored]:
    values = [float(score) for score in scores]
    if len(values) != len(ranking) or not all(map(math.isfinite, values)):
        raise ConfigError(f"The reranker must give one finite score for each of the {len(ranking)} texts.")
    return _ordered([Scored.of(each.row, {"reranker": v}) for each, v in zip(ranking, values, strict=True)])


def diversify(ranking: Sequence[Scored], source: Callable[[int], str], cap: int, limit: int) -> list[Scored]:
    """At most `cap` chunks of a source while other sources can fill the list. The order is kept."""
    seen: dict[str, int] = {}
    within: list[int] = []
    beyond: list[int] = []
    for place, each in enumerate(ranking):
        name = source(each.row)
        seen[name] = seen.get(name, 0) + 1
        (within if seen[name] <= cap else beyond).append(place)
        if len(within) == limit:
            break
    return [ranking[place] for place in sorted((within + beyond)[:limit])]


def _ordered(ranking: list[Scored]) -> list[Scored]:
    return sorted(ranking, key=lambda each: -each.score)
