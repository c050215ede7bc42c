"""How a knowledge base searches, checked once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from turnrail.core.errors import ConfigError
from turnrail.retrieval.results import Mode

NGRAM = "ngram"
LOCAL = "local:"

Reranker = Callable[[str, list[str]], Sequence[float]]
"""Takes the query and the candidates' texts, and gives each a score."""


@dataclass(frozen=True)
class Settings:
    mode: Mode
    embedder: Any
    chroma: str | None
    rewrite: str
    reranker: Reranker | None
    per_source: int
    min_similarity: float

    def __post_init__(self) -> None:
        positive(self.per_source, "per_source")
        if self.rewrite not in ("auto", "always", "off"):
            raise ConfigError(f"rewrite must be 'auto', 'always' or 'off'; got {self.rewrite!r}.")
        if self.reranker is not None and not callable(self.reranker):
            raise ConfigError(
                "reranker must be a function of the query and a list of texts that gives scores."
            )
        if not isinstance(self.min_similarity, int | float) or not 0 < self.min_similarity <= 1:
            raise ConfigError(f"min_similarity must be above 0 and at most 1; got {self.min_similarity!r}.")
        if self.embedder is not None and not _is_embedder(self.embedder):
            raise ConfigError(
                "embedder must be 'ngram', 'local:<hub id or folder>' or a LangChain Embeddings."
            )
        if self.chroma is not None and not str(self.chroma).startswith(("http://", "https://")):
            raise ConfigError("chroma must be a server's URL, such as 'http://localhost:8000/handbook'.")
        if self.chroma and "@" in self.chroma:
            raise ConfigError(
                "chroma takes no password in its URL; set Chroma's CHROMA_CLIENT_AUTH_* variables."
            )
        if self.chroma and not self.mode.embeds:
            raise ConfigError(
                f"Mode {self.mode} uses no Chroma server; use 'embedding' or 'hybrid_embedding'."
            )


def checked_mode(mode: str | None, embedder: object, chroma: str | None) -> Mode:
    if mode is None:
        return Mode.HYBRID if embedder is None and chroma is None else Mode.HYBRID_EMBEDDING
    try:
        return Mode(mode)
    except ValueError:
        raise ConfigError(f"There is no search mode {mode!r}; use one of {', '.join(Mode)}.") from None


def positive(value: int, name: str) -> int:
    if not isinstance(value, int) or value < 1:
        raise ConfigError(f"{name} must be a whole number of at least 1; got {value!r}.")
    return value


def embedder_name(embedder: Any) -> str:
    """What an index remembers an embedder by."""
    if isinstance(embedder, str):
        return embedder
    details = (getattr(embedder, field, None) for field in ("model", "model_name", "model_id", "dimensions"))
    return ":".join(
        [type(embedder).__name__, *(str(each) for each in details if isinstance(each, str | int))]
    )


def _is_embedder(embedder: object) -> bool:
    if isinstance(embedder, str):
        return embedder == NGRAM or (embedder.startswith(LOCAL) and embedder != LOCAL)
    return hasattr(embedder, "embed_documents") and hasattr(embedder, "embed_query")
