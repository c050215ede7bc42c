"""The auditor on RAGTruth: hallucinated answers caught, faithful answers rejected, F1 and time.

    python benchmarks/audit.py DATA/ragtruth
    python benchmarks/audit.py DATA/ragtruth --model gpt-4.1 --base-url https://api.openai.com/v1

The folder holds examples.jsonl, with `task`, `source_id`, `question`, `evidence`, `answer`, `hallucinated`
and `official_test`. A third of the sources, chosen by hash, form a split to hold out while changing rules.
"""

import argparse
import asyncio
import json
import time
import zlib
from pathlib import Path
from typing import NamedTuple

from turnrail import Auditor, Model
from turnrail.core.errors import Fault

SPLITS = {
    "held-out": lambda example: zlib.crc32(example["source_id"].encode()) % 3 == 0,
    "tuning": lambda example: zlib.crc32(example["source_id"].encode()) % 3 != 0,
    "official-test": lambda example: example["official_test"],
    "all": lambda example: True,
}


class Result(NamedTuple):
    task: str
    hallucinated: bool
    rejected: bool
    faulted: bool
    seconds: float


async def run(auditor: Auditor, examples: list[dict]) -> list[Result]:
    clock = time.perf_counter if auditor.judge else time.process_time
    results = []
    for example in examples:
        start = clock()
        try:
            verdict = await auditor.acheck(example["answer"], [example["evidence"]], example["question"])
            rejected, faulted = not verdict.passed, False
        except Fault:
            rejected = faulted = True  # An audit that fails lets no answer through.
        results.append(Result(example["task"], example["hallucinated"], rejected, faulted, clock() - start))
    return results


def row(check: str, task: str, results: list[Result]) -> str:
    bad = [result.rejected for result in results if result.hallucinated]
    good = [result.rejected for result in results if not result.hallucinated]
    f1 = 2 * sum(bad) / max(1, sum(bad) + len(bad) + sum(good))
    shares = [f"{sum(each) / max(1, len(each)):.1%} ({sum(each)}/{len(each)})" for each in (bad, good)]
    milliseconds = 1000 * sum(result.seconds for result in results) / len(results)
    faults = sum(result.faulted for result in results)
    return f"| {check} | {task} | {' | '.join(shares)} | {100 * f1:.1f} | {milliseconds:.1f} | {faults} |"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="all")
    parser.add_argument("--limit", type=int, help="use only this many answers, evenly spaced")
    parser.add_argument("--model", help='measure claims="model" with this judge; times are then wall-clock')
    parser.add_argument("--base-url", help="the judge's OpenAI-compatible endpoint")
    parser.add_argument("--api-key")
    options = parser.parse_args()
    lines = (options.folder / "examples.jsonl").read_text(encoding="utf-8").splitlines()
    examples = list(filter(SPLITS[options.split], map(json.loads, lines)))
    if options.limit:
        examples = examples[:: max(1, len(examples) // options.limit)][: options.limit]
    auditors = {"facts": Auditor("off"), "facts and lexical claims": Auditor("lexical")}
    if options.model:
        is_local = options.model.startswith("local:")
        judge = (
            options.model
            if is_local
            else Model(options.model, base_url=options.base_url, api_key=options.api_key)
        )
        auditors = {"facts and claims by model": Auditor("model", judge=judge)}
    print("| Check | Task | Caught | Falsely rejected | F1 | ms per answer | Faults |\n" + "|---" * 7 + "|")
    for check, auditor in auditors.items():
        results = await run(auditor, examples)
        for task in sorted({result.task for result in results}):
            print(row(check, task, [result for result in results if result.task == task]))
        print(row(check, "all", results), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
