"""What searching and ingesting give back."""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Literal

from turnrail.core.record import Record


class Mode(StrEnum):
    HASH_LEXICAL = auto()
    BM25 = auto()
    HYBRID = auto()
    EMBEDDING = auto()
    HYBRID_EMBEDDING = auto()

    @property
    def embeds(self) -> bool:
        return self in (Mode.EMBEDDING, Mode.HYBRID_EMBEDDING)


class Hit(Record):
    source: str
    location: str
    """The page, heading or row inside the source."""
    text: str
    score: float
    parts: dict[str, float]
    """What adds up to `score`."""
    tags: tuple[str, ...]
    untrusted: bool


class IngestReport(Record):
    schema_name: Literal["turnrail.ingest.v1"] = "turnrail.ingest.v1"
    added: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    unchanged: int = 0
    failed: dict[str, str] = {}
    """Why each of these files was left out."""
    skipped: tuple[str, ...] = ()
    """Files of a kind that has no reader, and links to folders."""
    chunks: int = 0
    """In the whole index."""


Progress = Callable[[str, int, int], None]
"""Told the stage (`reading` or `embedding`), how much of it is done, and its total."""
