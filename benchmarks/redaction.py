"""How much of ordinary text the redactor masks, and how fast: python benchmarks/redaction.py FILE.jsonl..."""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from turnrail.core.redaction import PLACEHOLDER, Redactor


def measure(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    started = time.process_time()
    masked = [Redactor().value(record) for record in records]
    seconds = time.process_time() - started
    changed = sum(before != after for before, after in zip(records, masked, strict=True))
    kinds = Counter(mark.split("-")[1] for mark in PLACEHOLDER.findall(json.dumps(masked)))
    speed = sum(map(len, lines)) / seconds / 1e6
    return f"{path}: {changed} of {len(records)} records changed {dict(kinds)}, {speed:.1f}M characters/s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    for file in parser.parse_args().files:
        print(measure(file))
