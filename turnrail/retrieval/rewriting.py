"""The model's other wordings of a query."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from turnrail.core.errors import CANCELLED, Fault
from turnrail.core.session import Exchange
from turnrail.core.states import Actor
from turnrail.prompts.asking import Asker

_EXCHANGES = 2
_SHOWN_CHARS = 400
_QUERY_CHARS = 2000
_VARIANT_CHARS = 300


class Variants(BaseModel):
    # Strict servers want every field required; a lax model that leaves one out is still of use.
    model_config = ConfigDict(
        json_schema_extra={
            "required": ["keywords", "technical_terms", "code_names", "synonyms"],
            "additionalProperties": False,
        }
    )

    keywords: str
    technical_terms: str = ""
    code_names: str = ""
    synonyms: str = ""


async def rewrite_query(asker: Asker, query: str, recent: Sequence[Exchange]) -> tuple[str, ...]:
    """The query itself, then each usable variant. A rewrite that fails costs the turn nothing else."""
    history = [
        {"question": exchange.question[:_SHOWN_CHARS], "answer": (exchange.answer or "")[:_SHOWN_CHARS]}
        for exchange in recent[-_EXCHANGES:]
    ]
    try:
        variants = await asker("query_rewrite", {"query": query[:_QUERY_CHARS], "history": history}, Variants)
    except Fault as fault:
        if fault.code == CANCELLED or fault.actor is not Actor.LLM:
            raise
        return (query,)
    distinct = {" ".join(query.split()).casefold(): query}
    for variant in variants.model_dump().values():
        text = " ".join(variant.split())
        if len(text) <= _VARIANT_CHARS and any(map(str.isalnum, text)):
            distinct.setdefault(text.casefold(), text)
    return tuple(distinct.values())
