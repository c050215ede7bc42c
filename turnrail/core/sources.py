"""The evidence paths that a host can replace."""

from collections.abc import Sequence
from typing import Protocol

from turnrail.core.evidence import Evidence, Findings


class KnowledgeSource(Protocol):
    async def start(self) -> None:
        """Get ready to search, or raise a `TurnrailError`. Called when the agent starts."""

    async def find(self, queries: Sequence[str], *, groups: Sequence[str]) -> Findings:
        """Evidence that these access groups may see. The user's words come first, then any variants."""


class MemorySource(Protocol):
    async def recall(self, user: str, query: str) -> tuple[Evidence, ...]:
        """The user's memories that bear on the query, best first."""

    async def write(self, user: str, key: str, text: str) -> None: ...

    async def forget(self, user: str, key: str) -> bool:
        """Whether there was such a memory."""
