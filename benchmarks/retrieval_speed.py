"""Build, reopen, update and query times of a large index, beside rank-bm25 and bm25s.

    uv run --group bench python benchmarks/retrieval_speed.py DATA/cranfield
    python benchmarks/retrieval_speed.py DATA/cranfield --chunks 1000000 --alone

The corpus is Markdown files of 100 sections, each of four sentences drawn from the data set. The queries
are the data set's own. Times are CPU times, and each stage runs in a process of its own.
"""

import argparse
import multiprocessing
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from memory import peak_bytes
from rank_bm25 import BM25Plus
from retrieval_sets import load

import turnrail.retrieval.collection  # noqa: F401  Import time is no part of any stage.
from turnrail import Knowledge
from turnrail.retrieval import readers
from turnrail.retrieval.terms import parse_query, terms_of

SECTIONS = 100
STOCK_QUERIES = 20


def write_corpus(folder: Path, texts: list[str], chunks: int) -> None:
    parts = (part for text in texts for part in re.split(r"\n|(?<=\. )|(?<=。)", text))
    sentences = [part.strip("# ") for part in parts if 20 < len(part.encode()) < 240]
    rng = random.Random(0)
    folder.mkdir()
    for number in range(chunks // SECTIONS):
        sections = (f"## {place}\n{' '.join(rng.choices(sentences, k=4))}\n" for place in range(SECTIONS))
        (folder / f"{number:05}.md").write_text("\n".join(sections), "utf-8")


def timed(work: Callable, *args) -> float:
    start = time.process_time()
    work(*args)
    return time.process_time() - start


def opened(root: Path, mode: str | None = None) -> Knowledge:
    # No cap for each source, so that the hits are BM25's own top ten.
    return Knowledge(root / "docs", index=root / "index", mode=mode, per_source=10)


def peak_megabytes() -> float:
    return peak_bytes() / 2**20


def build(root: Path, queries: list[str]) -> dict[str, float]:
    knowledge = opened(root)
    return {
        "build s": timed(knowledge.ingest),
        "chunks": knowledge.ingest().chunks,
        "build MB": peak_megabytes(),
    }


def serve(root: Path, queries: list[str]) -> dict[str, float]:
    knowledge = opened(root)
    figures = {"reopen and first query s": timed(knowledge.search, queries[0])}
    for name in ("first pass", "second pass"):
        figures[f"alone, default mode, {name} ms"] = median_ms(
            [timed(knowledge.search, q, 10) for q in queries]
        )
    return figures | {"search MB": peak_megabytes()}


def update(root: Path, queries: list[str]) -> dict[str, float]:
    with (root / "docs" / "00000.md").open("a", encoding="utf-8") as file:
        file.write("\n## Added\nOne more section.\n")
    return {"reopen and update one file s": timed(opened(root).ingest)}


def compare(root: Path, queries: list[str]) -> dict[str, float]:
    """The peers get our terms ready made. Our time includes making them, and reading the hits."""
    import bm25s

    files = sorted((root / "docs").iterdir())
    corpus = [
        terms_of(chunk.searchable) for file in files for chunk in readers.read(file.name, file.read_bytes())
    ]
    terms = {query: list(parse_query(query).terms) for query in queries}
    stock, peer = BM25Plus(corpus, k1=1.2, b=0.75, delta=0), bm25s.BM25(k1=1.2, b=0.75)
    peer.index(corpus, show_progress=False)
    ours, default = opened(root, "bm25"), opened(root)
    runs = {
        "bm25": lambda query: ours.search(query, 10),
        "default mode": lambda query: default.search(query, 10),
        "bm25s retrieve": lambda query: peer.retrieve([terms[query]], k=10, show_progress=False),
    }
    figures = {}
    for name in ("first pass", "second pass"):
        times = [[timed(run, query) for run in runs.values()] for query in queries]
        figures |= {
            f"{run}, {name} ms": median_ms(each)
            for run, each in zip(runs, zip(*times, strict=True), strict=True)
        }
    sample = queries[:: max(1, len(queries) // STOCK_QUERIES)]
    figures["rank-bm25 ms"] = median_ms([timed(stock.get_scores, terms[query]) for query in sample])
    figures["largest relative score difference"] = max(
        abs(hit.score / expected - 1)
        for query in sample
        for hit, expected in zip(
            ours.search(query, 10), np.sort(stock.get_scores(terms[query]))[::-1], strict=False
        )
    )
    return figures


def median_ms(seconds) -> float:
    return 1000 * statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a data set in BEIR layout")
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    args = parser.parse_args()
    data = load(args.folder)
    queries = list(data.queries.values())[:500]
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(Path(scratch, "docs"), list(data.texts.values()), args.chunks)
        for stage in (build, serve, update) if args.alone else (build, serve, compare, update):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                for name, value in process.submit(stage, Path(scratch), queries).result().items():
                    print(f"{name:40} {value:{',' if isinstance(value, int) else '.4g'}}", flush=True)


if __name__ == "__main__":
    main()
