"""The auditor on RAGTruth sources that its tolerance was not fitted to.

    python benchmarks/audit_folds.py DATA/ragtruth

Five-fold cross-validation, repeated. All answers to one source stay in one fold. On four folds the tolerance
with the widest least margin to the targets is chosen, and the fifth is judged with it. The interval shows
what a fresh sample of this size could give, by drawing sources with replacement.
"""

import argparse
import asyncio
import json
from pathlib import Path

import numpy as np

from turnrail import Auditor
from turnrail.audit.claims import lexical

TOLERANCES = [step / 10 for step in range(10, 31)]
# The share of hallucinated answers to catch at least, and of faithful ones to reject at most.
TARGETS = {"QA": (0.45, 0.05), "Data2txt": (0.25, 0.05), "Summary": (0.25, 0.05)}
FOLDS, REPEATS, DRAWS = 5, 50, 20


async def rejections(examples: list[dict]) -> np.ndarray:
    """Whether each answer is rejected, in one row for each tolerance."""
    auditor = Auditor("lexical")
    rejected = np.zeros((len(TOLERANCES), len(examples)), bool)
    for index, example in enumerate(examples):
        for row, lexical.TOLERANCE in enumerate(TOLERANCES):
            if (await auditor.acheck(example["answer"], [example["evidence"]], example["question"])).passed:
                break  # So it does at every higher tolerance.
            rejected[row, index] = True
    return rejected


def rates(rejected: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rejected share of each group. A group's row says how often each answer counts in it."""
    return rejected @ groups.T.astype(float) / groups.sum(axis=1)


def fit(rejected: np.ndarray, groups: np.ndarray) -> int:
    """The row whose worst rate lies the most standard errors inside its target."""
    targets = np.ravel(list(TARGETS.values()))
    errors = np.sqrt(targets * (1 - targets) / groups.sum(axis=1))
    margins = (rates(rejected, groups) - targets) / errors * np.tile([1, -1], len(TARGETS))
    return int(margins.min(axis=1).argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    lines = (parser.parse_args().folder / "examples.jsonl").read_text(encoding="utf-8").splitlines()
    examples, shipped = list(map(json.loads, lines)), lexical.TOLERANCE
    rejected = asyncio.run(rejections(examples))
    labels = [(example["task"], example["hallucinated"]) for example in examples]
    groups = np.array([[each == (task, bad) for each in labels] for task in TARGETS for bad in (True, False)])
    names, sources = np.unique([example["source_id"] for example in examples], return_inverse=True)
    rng, held_out, drawn = np.random.default_rng(0), [], []
    for _ in range(REPEATS):
        folds = rng.permutation(len(names))[sources] % FOLDS
        rows = np.array([fit(rejected, groups & (folds != fold)) for fold in range(FOLDS)])
        judged = rejected[rows[folds], np.arange(len(examples))]
        held_out.append(rates(judged, groups))
        draws = rng.multinomial(len(names), np.ones(len(names)) / len(names), DRAWS)
        drawn += [rates(judged, groups * counts[sources]) for counts in draws]
    print(f"Tolerance: {TOLERANCES[fit(rejected, groups)]} fits all sources, and {shipped} is in use.\n")
    print("| Task | Caught | 90% interval | Falsely rejected | 90% interval |\n" + "|---" * 5 + "|")
    figures = zip(np.mean(held_out, axis=0), *np.quantile(drawn, [0.05, 0.95], axis=0), strict=True)
    cells = [f"{mean:.1%} | {low:.1%} to {high:.1%}" for mean, low, high in figures]
    for task, caught, refused in zip(TARGETS, cells[::2], cells[1::2], strict=True):
        print(f"| {task} | {caught} | {refused} |")


if __name__ == "__main__":
    main()
