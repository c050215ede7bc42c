"""Medians, printed as the rows of a Markdown table."""

import time
from collections.abc import Callable
from statistics import median


def timed(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return median(seconds)


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def row(label: str, *seconds: float) -> None:
    cells = (f"{each * 1000:,.{1 if abs(each) < 0.01 else 0}f}" for each in seconds)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
