"""Folders in BEIR layout, for the retrieval benchmarks."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path


@dataclass
class DataSet:
    name: str
    texts: dict[str, str]
    """Markdown, with the title as its heading."""
    queries: dict[str, str]
    """Only those that have a relevant document."""
    gains: dict[str, dict[str, int]]


def load(folder: Path) -> DataSet:
    """Reads corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv."""
    texts = {}
    for item in _lines(folder / "corpus.jsonl"):
        title = " ".join(item.get("title", "").split())
        texts[str(item["_id"])] = f"# {title}\n\n{item['text']}" if title else item["text"]
    gains: dict[str, dict[str, int]] = {}
    judgements = folder / "qrels.tsv" if (folder / "qrels.tsv").exists() else folder / "qrels" / "test.tsv"
    with judgements.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if int(row["score"]) > 0:
                gains.setdefault(row["query-id"], {})[row["corpus-id"]] = int(row["score"])
    queries = {str(item["_id"]): item["text"] for item in _lines(folder / "queries.jsonl")}
    return DataSet(folder.name, texts, {key: text for key, text in queries.items() if key in gains}, gains)


def _lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]
