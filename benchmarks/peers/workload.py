"""What every contender is asked, and what the server replies. Needs only the standard library."""

import random
import re
import sqlite3
from collections import Counter
from functools import cache
from itertools import cycle, islice

INSTRUCTIONS = "You help the customers of a shop. Look things up before you answer, and keep it plain."
QUESTION = "Where is order A-1042?"
ORDER = {
    "id": "A-1042",
    "status": "shipped",
    "total": 129.5,
    "shipped_on": "2026-03-14",
    "carrier": "Kestrel",
}
CHUNKS = 200
PASSAGES = 10_000

ORDER_FACTS = "Order A-1042 was shipped on 2026-03-14 and its total is 129.50."
HANDBOOK_FACTS = "Claims are settled within 14 days."
_FILLER = "If you are out when it comes, we try the next day, and you can ask us to hold it for you."

tool_runs = Counter()


def answer(facts: str) -> list[str]:
    """The pieces of an answer. It opens with facts, so that an auditor has values to check."""
    words = facts.split()
    words += islice(cycle(_FILLER.split()), CHUNKS - len(words))
    return [words[0], *(f" {word}" for word in words[1:-1]), f" {words[-1].rstrip(',.')}."]


async def look_up_order(order_id: str) -> dict:
    """Give the status, total and carrier of an order."""
    tool_runs["look_up_order"] += 1
    return ORDER


def _unused_tool(subject: str):
    async def look_up(name: str) -> dict:
        raise AssertionError("the server never calls this tool")

    look_up.__name__ = look_up.__qualname__ = f"look_up_{subject}"
    look_up.__doc__ = f"Give the record of one {subject}, by its name or number."
    return look_up


_SUBJECTS = (
    "customer",
    "product",
    "invoice",
    "parcel",
    "voucher",
    "review",
    "branch",
    "ticket",
    "stock",
    "tax",
)
TOOLS = [look_up_order, *map(_unused_tool, _SUBJECTS)]


@cache
def passages() -> list[str]:
    """Made-up prose whose word frequencies fall off as those of real text do."""
    rng = random.Random(7)
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    words = ["".join(rng.choices(syllables, k=3)) for _ in range(30_000)]
    drawn = iter(rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=PASSAGES * 70))
    return [f"{' '.join(islice(drawn, 70))}. {HANDBOOK_FACTS}" for _ in range(PASSAGES)]


def handbook_question(number: int) -> tuple[str, str]:
    """A question, and the passage that answers it."""
    passage = passages()[number * 97 % PASSAGES]
    return f"{' '.join(passage.split()[20:32])}?", passage


def peer_tools(handbook: bool) -> list:
    """With a handbook, a peer also gets a search tool: BM25 on SQLite's full-text index, in memory."""
    if not handbook:
        return TOOLS
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute("CREATE VIRTUAL TABLE pages USING fts5(text)")
    index.executemany("INSERT INTO pages VALUES (?)", [(text,) for text in passages()])

    async def search_handbook(query: str) -> list[str]:
        """Find the passages of the handbook that bear on a question."""
        terms = " ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        rows = index.execute("SELECT text FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 4", (terms,))
        return [text for (text,) in rows]

    return [*TOOLS, search_handbook]
