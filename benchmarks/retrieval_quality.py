"""nDCG@10 of each search mode, through the public API and so with chunking.

python benchmarks/retrieval_quality.py DATA/cranfield DATA/xquad-zh --embedder local:Xenova/all-MiniLM-L6-v2
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path

from retrieval_sets import DataSet, load

from turnrail import Knowledge

MODES = ("hash_lexical", "bm25", "hybrid", "embedding", "hybrid_embedding")


def ndcg(sources: list[str], gains: dict[str, int]) -> float:
    def discounted(values: list[int]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    return discounted([gains.get(source, 0) for source in sources]) / discounted(sorted(gains.values())[::-1])


def measure(data: DataSet, knowledge: Knowledge) -> float:
    """A document ranks where its best chunk does."""
    knowledge.add_texts(data.texts)
    return statistics.mean(
        ndcg(list(dict.fromkeys(hit.source for hit in knowledge.search(query, 30))), data.gains[key])
        for key, query in data.queries.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="data sets in BEIR layout")
    parser.add_argument("--embedder", help="also measure the two embedding modes with this one")
    parser.add_argument("--mode", action="append", choices=MODES, help="only these modes")
    parser.add_argument(
        "--indexes", type=Path, help="keep the indexes here, so that a rerun embeds no document"
    )
    args = parser.parse_args()
    sets = [load(folder) for folder in args.folders]
    runs = [(mode, None) for mode in MODES] + [(mode, args.embedder) for mode in MODES[3:] if args.embedder]
    print(f"| nDCG@10 | {' | '.join(data.name for data in sets)} |\n|---|{'---|' * len(sets)}")
    with tempfile.TemporaryDirectory() as scratch:
        for mode, embedder in (run for run in runs if run[0] in (args.mode or MODES)):
            scores = []
            for data in sets:
                index = Path(args.indexes or scratch, data.name, Path(embedder or "ngram").name)
                with Knowledge(index=index, mode=mode, embedder=embedder) as knowledge:
                    scores.append(f"{measure(data, knowledge):.3f}")
            print(f"| `{mode}` {embedder or ''} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()
