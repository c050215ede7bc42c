"""Texts to unit vectors: by n-grams, by a local ONNX model, or by any LangChain `Embeddings`."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from turnrail.core.errors import ModelUnavailable, one_line
from turnrail.retrieval.segment import Array, hashed_vectors, hashes, unit
from turnrail.retrieval.settings import NGRAM, embedder_name
from turnrail.retrieval.terms import FUNCTION_TERMS, terms_of

_NGRAM_DIMENSIONS = 384


class Embedder(Protocol):
    name: str
    """What an index remembers it by."""

    def documents(self, texts: Sequence[str]) -> Array: ...

    def query(self, text: str) -> tuple[Array, float]:
        """The vector, and how far to trust it, from 0 to 1."""


def make_embedder(given: Any) -> Embedder:
    if not isinstance(given, str):
        return LangChainEmbedder(given)
    if given == NGRAM:
        return NgramEmbedder()
    from turnrail.retrieval.onnx import OnnxEmbedder

    return OnnxEmbedder(given)


class NgramEmbedder:
    """Terms and their letter trigrams, hashed. It knows spelling and no meaning, and needs no download."""

    name = NGRAM
    trust = 0.2

    def documents(self, texts: Sequence[str]) -> Array:
        return np.concatenate([self._vector(text) for text in texts])

    def query(self, text: str) -> tuple[Array, float]:
        return self._vector(text)[0], self.trust

    def _vector(self, text: str) -> Array:
        counts = Counter(term for term in terms_of(text) if term not in FUNCTION_TERMS)
        grams = [_gram_keys(term) for term in counts]
        sizes = np.array([len(keys) for keys in grams], np.intp)
        weights = np.repeat((1 + np.log(list(counts.values()))) / sizes**0.25, sizes)
        keys = np.concatenate([np.empty(0, np.uint64), *grams])
        return hashed_vectors(keys, weights, np.zeros(len(keys)), 1, _NGRAM_DIMENSIONS)


@lru_cache(maxsize=50_000)
def _gram_keys(term: str) -> Array:
    padded = f" {term} " if term[0] < "\u0e00" else ""
    return hashes([term, *(padded[start : start + 3] for start in range(len(padded) - 2))])


class LangChainEmbedder:
    def __init__(self, embeddings: Any) -> None:
        if getattr(embeddings, "check_embedding_ctx_length", False):
            # That check downloads a tokenizer and sends token ids, which only OpenAI's own server takes.
            # Chunks are far below any model's limit.
            embeddings = embeddings.model_copy(update={"check_embedding_ctx_length": False})
        self._embeddings = embeddings
        self.name = embedder_name(embeddings)

    def documents(self, texts: Sequence[str]) -> Array:
        return self._vectors(lambda: self._embeddings.embed_documents(list(texts)), len(texts))

    def query(self, text: str) -> tuple[Array, float]:
        return self._vectors(lambda: [self._embeddings.embed_query(text)], 1)[0], 1.0

    def _vectors(self, embed: Any, count: int) -> Array:
        try:
            vectors = np.array(embed(), np.float32)
            if (
                vectors.ndim != 2
                or len(vectors) != count
                or not vectors.size
                or not np.isfinite(vectors).all()
            ):
                raise ValueError("it did not give one vector of numbers for each text")
        except Exception as error:  # The host's embedder may raise anything.
            cause = one_line(error)
            raise ModelUnavailable(
                f"The embedder {self.name} failed ({cause}); check its settings."
            ) from error
        return unit(vectors)
