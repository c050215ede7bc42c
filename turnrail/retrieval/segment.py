"""A batch of chunks with its postings arrays. It is written once and read through memory maps."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from rank_bm25 import BM25Plus
from xxhash import xxh3_64_intdigest

from turnrail.retrieval.chunks import Chunk
from turnrail.retrieval.manifest import digest
from turnrail.retrieval.terms import FUNCTION_TERMS, terms_of

Array = NDArray[Any]

HASH_DIMENSIONS = 64
_BATCH = 2000


class Statistics(BM25Plus):  # type: ignore[misc]
    """rank-bm25's counts for a batch of chunks, and its IDF for a whole index."""

    def __init__(self, corpus: Sequence[Sequence[str]]) -> None:
        # With delta=0 this is classic BM25, with an IDF that stays positive in a small corpus.
        super().__init__(corpus, k1=1.2, b=0.75, delta=0)

    @classmethod
    def of_index(cls, chunks: int, mean_length: float) -> "Statistics":
        statistics = cls([[]])
        statistics.corpus_size, statistics.avgdl = chunks, mean_length
        return statistics

    def rarity(self, holders: int) -> float:
        """The IDF of a term that this many chunks hold."""
        if holders not in self.idf:
            self._calc_idf({holders: holders})
        return float(self.idf[holders])


def hashes(texts: Iterable[str]) -> Array:
    """Terms are stored as 64-bit hashes, so that opening an index loads no vocabulary."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64)


def hashed_vectors(keys: Array, weights: Array, rows: Array, count: int, dimensions: int) -> Array:
    """Unit vectors in which each key adds its weight, with a sign, to one dimension of its row."""
    cells = rows.astype(np.int64) * dimensions + (keys % dimensions).astype(np.int64)
    signed = np.where(keys >> 63, -weights, weights)
    return unit(np.bincount(cells, signed, count * dimensions).reshape(count, dimensions))


def unit(vectors: Array) -> Array:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def save_array(path: Path, array: Array) -> None:
    with path.open("wb") as file:
        np.save(file, array)
        file.flush()
        os.fsync(file.fileno())


def map_array(path: Path) -> Array:
    # A plain view, because slicing a memmap object costs several times as much.
    return np.asarray(np.load(path, mmap_mode="r"))


class Segment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lengths = map_array(folder / "lengths.npy")
        self.hashed = map_array(folder / "hashed.npy")
        self.fingerprints = map_array(folder / "fingerprints.npy")
        self._keys = map_array(folder / "keys.npy")
        self._starts = map_array(folder / "starts.npy")
        self._rows = map_array(folder / "rows.npy")
        self._counts = map_array(folder / "counts.npy")
        self._text = map_array(folder / "text.npy").data
        self._offsets = map_array(folder / "offsets.npy").data
        self._vectors: dict[str, Array] = {}

    def has_vectors(self, embedder: str) -> bool:
        return embedder in self._vectors or self.addition("vectors", embedder).exists()

    def vectors(self, embedder: str) -> Array:
        if embedder not in self._vectors:
            self._vectors[embedder] = map_array(self.addition("vectors", embedder))
        return self._vectors[embedder]

    def add_vectors(self, embedder: str, vectors: Array) -> None:
        """One for each row. The first process that uses the segment in an embedding mode adds them."""
        path = self.addition("vectors", embedder)
        save_array(path.with_suffix(".new"), vectors)
        path.with_suffix(".new").replace(path)

    def addition(self, kind: str, embedder: str) -> Path:
        # Named for the embedder, so that what a killed writer left is never taken for another's.
        return self.folder / f"{kind}-{digest(embedder.encode())}"

    def __len__(self) -> int:
        return len(self.lengths)

    def chunk(self, row: int) -> Chunk:
        return Chunk(*orjson.loads(self._text[self._offsets[row] : self._offsets[row + 1]]))

    def postings(self, key: np.uint64) -> tuple[Array, Array]:
        """The rows that hold a term, ascending, and how often each does."""
        at = self._keys.searchsorted(key)
        found = at < len(self._keys) and self._keys[at] == key
        span = slice(self._starts[at], self._starts[at + 1]) if found else slice(0)
        return self._rows[span], self._counts[span]

    @classmethod
    def write(cls, folder: Path, chunks: Sequence[Chunk]) -> "Segment":
        batches = [_count(chunks[start : start + _BATCH], start) for start in range(0, len(chunks), _BATCH)]
        arrays = {name: np.concatenate([batch.pop(name) for batch in batches]) for name in list(batches[0])}
        order = arrays["keys"].argsort(kind="stable")
        keys = arrays["keys"][order]
        starts = np.flatnonzero(np.r_[len(keys) > 0, keys[1:] != keys[:-1]])
        text, offsets = bytearray(), [0]
        for chunk in chunks:
            text += orjson.dumps(tuple(chunk))
            offsets.append(len(text))
        arrays.update(
            keys=keys[starts],
            starts=np.r_[starts, len(keys)],
            rows=arrays["rows"][order],
            counts=arrays["counts"][order],
            text=np.frombuffer(text, np.uint8),
            offsets=np.array(offsets, np.int64),
            fingerprints=hashes(chunk.searchable for chunk in chunks),
        )
        folder.mkdir(parents=True)
        for name, array in arrays.items():
            save_array(folder / f"{name}.npy", array)
        return cls(folder)


def _count(chunks: Sequence[Chunk], first: int) -> dict[str, Array]:
    statistics = Statistics([terms_of(chunk.searchable) for chunk in chunks])
    counted: list[dict[str, int]] = statistics.doc_freqs
    keys = hashes(chain.from_iterable(counted))
    counts = np.fromiter(chain.from_iterable(map(dict.values, counted)), np.uint16)
    rows = np.repeat(np.arange(len(chunks), dtype=np.int32), list(map(len, counted)))
    weights = np.where(np.isin(keys, hashes(FUNCTION_TERMS)), 0.1, 1 + np.log(counts, dtype=np.float32))
    return {
        "keys": keys,
        "counts": counts,
        "rows": rows + first,
        "lengths": np.array(statistics.doc_len, np.int32),
        "hashed": hashed_vectors(keys, weights, rows, len(chunks), HASH_DIMENSIONS),
    }
