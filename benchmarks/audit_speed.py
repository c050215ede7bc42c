"""CPU time of the checks that need no model, as the answer and the evidence grow.

    python benchmarks/audit_speed.py DATA/xquad-en

The evidence is consecutive paragraphs of corpus.jsonl. The answer is its sentences in another order.
"""

import argparse
import asyncio
import json
import random
import statistics
import time
from pathlib import Path

from turnrail import Auditor

RESULT = {"order_id": "A-17", "refunded_cents": 1250, "status": "ok"}


def cases(corpus: str, scale: int) -> list[tuple[str, str]]:
    size, rng, made = 2_000 * scale, random.Random(0), []
    for start in range(0, len(corpus) - size, size):
        sentences = corpus[start : start + size].split(". ")[1:-1]
        answer = ". ".join(rng.sample(sentences, len(sentences))).split(" ")[: 200 * scale]
        made.append((" ".join(answer), corpus[start : start + size]))
    return made


async def median_ms(pairs: list[tuple[str, object]]) -> float:
    auditor, times = Auditor("lexical"), []
    for answer, evidence in pairs:
        start = time.process_time()
        await auditor.acheck(answer, [evidence])
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    lines = (parser.parse_args().folder / "corpus.jsonl").read_text(encoding="utf-8").splitlines()
    corpus = " ".join(json.loads(line)["text"] for line in lines)
    rows = {
        "a greeting | one tool result": [("Hello! How can I help you today?", RESULT)] * 200,
        "one sentence, two values | one tool result": [("I refunded $12.50 for order A-17.", RESULT)] * 200,
    }
    rows |= {f"{200 * scale:,} words | {2 * scale} kB": cases(corpus, scale) for scale in (1, 4, 16)}
    print("| Answer | Evidence | CPU ms |\n|---|---|---|")
    for name, pairs in rows.items():
        print(f"| {name} | {await median_ms(pairs):.2f} |")


if __name__ == "__main__":
    asyncio.run(main())
