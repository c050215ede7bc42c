"""The router layer that compares a message with what each skill, or else each tool, is for."""

import asyncio
import threading
from typing import TYPE_CHECKING, Any

from turnrail.core.plan import Route
from turnrail.nodes.planner.projection import Routing

if TYPE_CHECKING:
    from turnrail.retrieval.embedders import Embedder

_NEAREST_TOOLS = 8
_MESSAGE_CHARS = 2_000
# Two skills this close cannot be told apart, so both are picked.
_TIE = 0.02


class EmbedderLayer:
    def __init__(self, given: Any) -> None:
        from turnrail.retrieval.knowledge import Knowledge

        Knowledge(embedder=given)  # Refuses a wrong embedder now, where a turn would only hand on.
        self._given = given
        self._embedder: Embedder | None = None
        self._vectors: dict[str, Any] = {}
        self._lock = threading.Lock()

    async def route(self, routing: Routing) -> Route | None:
        if routing.skills:
            texts = {
                skill.name: (skill.description or skill.name, *skill.examples) for skill in routing.skills
            }
        else:
            texts = {tool.name: (f"{tool.name.replace('_', ' ')}: {tool.summary}",) for tool in routing.tools}
        if not texts:
            return None
        likeness = await asyncio.to_thread(self._likeness, routing.text[:_MESSAGE_CHARS], texts)
        nearest = sorted(likeness, key=likeness.__getitem__, reverse=True)
        best = likeness[nearest[0]]
        route = Route(intent=nearest[0], confidence=min(1.0, max(0.0, best)))
        if routing.skills:
            return route.but(skills=tuple(name for name in nearest if best - likeness[name] <= _TIE))
        return route.but(candidates=tuple(nearest[:_NEAREST_TOOLS]))

    def _likeness(self, message: str, texts: dict[str, tuple[str, ...]]) -> dict[str, float]:
        """The cosine of the message with the nearest of each name's texts, which are embedded once."""
        from turnrail.retrieval.embedders import make_embedder

        with self._lock:
            embedder = self._embedder = self._embedder or make_embedder(self._given)
            if new := [text for group in texts.values() for text in group if text not in self._vectors]:
                self._vectors.update(zip(new, embedder.documents(new), strict=True))
        query, _ = embedder.query(message)
        return {
            name: max(float(self._vectors[text] @ query) for text in group) for name, group in texts.items()
        }
