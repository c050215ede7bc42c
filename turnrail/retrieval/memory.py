"""What an agent remembers of each user, across sessions."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from turnrail.core.errors import InputError
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.core.tokens import estimate_tokens
from turnrail.store import memories

if TYPE_CHECKING:
    from turnrail.store import Store
    from turnrail.store.database import Tx

MAX_KEY_CHARS = 100
MAX_TEXT_CHARS = 1000
MAX_MEMORIES = 1000
_RECALL_TOKENS = 300


class StoredMemory:
    """Memories in the agent's store. They are ranked as they are read, so no index outlives one."""

    def __init__(self, store: "Store") -> None:
        self._store = store

    async def recall(self, user: str, query: str) -> tuple[Evidence, ...]:
        """Those that share words with the query, then the newest, while they fit a small budget.

        "Is vegetarian" bears on "suggest a dinner" with no word in common, and only the model can tell.
        """
        rows: list[tuple[str, str]] = await self._store.aread(memories.of_user, _named(user))
        if len(rows) > 1:
            rows = await asyncio.to_thread(_by_relevance, rows, query)
        recalled: list[Evidence] = []
        spent = 0
        for key, text in rows:
            spent += estimate_tokens(f"{key} {text}")
            if recalled and spent > _RECALL_TOKENS:
                break
            recalled.append(Evidence(kind=EvidenceKind.MEMORY, source=key, text=text))
        return tuple(recalled)

    async def write(self, user: str, key: str, text: str) -> None:
        key, text = key.strip(), text.strip()
        if not 0 < len(key) <= MAX_KEY_CHARS or not key.isprintable():
            raise InputError(f"A memory's key must be one line of 1 to {MAX_KEY_CHARS} characters.")
        if not 0 < len(text) <= MAX_TEXT_CHARS:
            raise InputError(f"A memory's text must have 1 to {MAX_TEXT_CHARS} characters.")
        await self._store.awrite(_put, _named(user), key, text)

    async def forget(self, user: str, key: str) -> bool:
        return bool(await self._store.awrite(memories.delete, _named(user), key.strip()))


def _named(user: str) -> str:
    if not user:
        raise InputError("Memory is kept for each user, and this turn has none; pass user= to run().")
    return user


def _put(tx: "Tx", user: str, key: str, text: str) -> None:
    keys = {known for known, _ in memories.of_user(tx, user)}
    if key not in keys and len(keys) >= MAX_MEMORIES:
        raise InputError(f"This user has {MAX_MEMORIES} memories, which is the limit; forget one first.")
    memories.put(tx, user, key, text)


def _by_relevance(rows: Sequence[tuple[str, str]], query: str) -> list[tuple[str, str]]:
    from turnrail.retrieval.terms import parse_query, terms_of

    wanted = set(parse_query(query).terms)
    shared = {row: sorted(wanted.intersection(terms_of(" ".join(row)))) for row in rows}
    holders = Counter(term for terms in shared.values() for term in terms)

    def relevance(row: tuple[str, str]) -> tuple[bool, float]:
        return row[0] == query, sum(math.log((len(rows) + 1) / holders[term]) for term in shared[row])

    return sorted(rows, key=relevance, reverse=True)
