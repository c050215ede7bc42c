"""Seeded turns, each exported and then replayed from its redacted bundle in another process.

python -m benchmarks.replays [--turns 500] [--seed 1]
"""

import argparse
import asyncio
import multiprocessing
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.scenarios import Wanderer, transitions
from turnrail import replay
from turnrail.graph.table import TRANSITIONS


def difference(path: Path) -> str | None:
    result = replay(path)
    return None if result.matches else f"{path.name}: {result.difference}"


async def record(count: int, seed: int, folder: Path) -> set:
    wanderer = Wanderer(seed, str(folder / "agent.db"))
    async with wanderer.agent:
        turns = [await wanderer.turn() for _ in range(count)]
    started = time.process_time()
    sizes = [turn.export(folder / f"{turn.id}.zip").stat().st_size for turn in turns]
    print("outcomes:", dict(Counter(str(turn.outcome) for turn in turns)))
    print(
        f"export: {(time.process_time() - started) / count * 1000:.0f} ms CPU, {sum(sizes) // count:,} bytes"
    )
    return set().union(*map(transitions, turns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        taken = asyncio.run(record(options.turns, options.seed, Path(folder)))
        with multiprocessing.get_context("spawn").Pool(1) as elsewhere:
            differences = list(filter(None, elsewhere.map(difference, Path(folder).glob("*.zip"))))
    missed = [f"{source}:{trigger}" for source, trigger, _ in TRANSITIONS if (source, trigger) not in taken]
    print(f"transitions taken: {len(taken)} of {len(TRANSITIONS)}", *missed)
    print(f"identical replays: {options.turns - len(differences)} of {options.turns}", *differences, sep="\n")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
