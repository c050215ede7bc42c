"""The workloads. Each round gives every contender one go, and each go is checked before it counts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from statistics import quantiles

import click

from benchmarks.peers import workload
from benchmarks.peers.processes import WITH_CLAIMS, Contender, Server
from benchmarks.peers.server import SIDE_CALL, Script

_WARM_UP = 3
_TOOL = Script(facts=workload.ORDER_FACTS, call_tool=True)


@dataclass(frozen=True)
class Measure:
    label: str
    target: float | None
    """Turnrail's figure over the best peer's."""
    higher_is_better: bool = False


Sample = tuple[str, Measure, float]
Row = Callable[[Server, Sequence[Contender], int], Iterator[Sample]]


def collect(samples: Iterator[Sample]) -> dict[Measure, dict[str, list[float]]]:
    table = defaultdict(lambda: defaultdict(list))
    for name, measure, value in samples:
        table[measure][name].append(value)
    return table


def check(name: str, script: Script, report: dict, requests: list[dict], earlier: int = 0) -> None:
    """Stop the run unless each turn ran the tool, sent its whole history and streamed the whole answer."""
    count = len(report["turns"])
    request = {
        "tools": len(workload.TOOLS),
        "questions": earlier + 1,
        "answers": earlier,
        "results": (earlier + 1) * script.call_tool,
        "evidence": True,
    }
    answer = "".join(workload.answer(script.facts))
    stream = script.gap * workload.CHUNKS
    problem = None
    expected = ([request, SIDE_CALL, SIDE_CALL] if name == WITH_CLAIMS else [request]) * count
    if requests != expected:
        problem = f"sent {len(requests)} requests, {requests[:3]}, not {len(expected)}, {expected[:3]}"
    elif report["tool_runs"] != count * script.call_tool:
        problem = f"ran the tool {report['tool_runs']} times in {count} turns"
    elif any(turn["answer"] != answer for turn in report["turns"]):
        problem = "did not give the whole answer"
    elif script.gap and any(turn["seconds"] - turn["first"] < stream / 2 for turn in report["turns"]):
        problem = "held the answer back instead of streaming it"
    if problem:
        raise click.ClickException(f"{name} {problem}.")


def _go(
    server: Server,
    contender: Contender,
    script: Script,
    sessions: list[str],
    text=workload.QUESTION,
    earlier=0,
) -> dict:
    server.follow(script)
    report = contender.order("turns", sessions=sessions, text=text)
    check(contender.name, script, report, server.follow(script), earlier)
    return report


def _interleaved(contenders: Sequence[Contender], rounds: int) -> Iterator[tuple[int, Contender]]:
    """Who goes first changes each round, so that nobody always follows the same neighbour."""
    for number in range(rounds):
        shift = number % len(contenders)
        for contender in (*contenders[shift:], *contenders[:shift]):
            yield number, contender


def _open_warm(server: Server, contenders: Sequence[Contender], script: Script) -> None:
    for contender in contenders:
        contender.open(server)
        for number in range(_WARM_UP):
            _go(server, contender, replace(script, delay=0, gap=0), [f"warm-{number}"])


def new_sessions(measure: Measure, script: Script, server, contenders, rounds) -> Iterator[Sample]:
    _open_warm(server, contenders, script)
    for number, contender in _interleaved(contenders, rounds):
        yield contender.name, measure, _go(server, contender, script, [f"s{number}"])["cpu"] * 1000


def paced(server, contenders, rounds) -> Iterator[Sample]:
    """Handing on several chunks at a time saves CPU, so the number of pieces is shown beside it."""
    cpu = Measure("the same, chunks 3 ms apart, CPU ms", 0.5)
    pieces = Measure("pieces in which the caller got it", None, higher_is_better=True)
    script = replace(_TOOL, gap=0.003)
    _open_warm(server, contenders, script)
    for number, contender in _interleaved(contenders, ceil(rounds / 3)):
        report = _go(server, contender, script, [f"s{number}"])
        yield contender.name, cpu, report["cpu"] * 1000
        yield contender.name, pieces, report["turns"][0]["pieces"]


def long_session(server, contenders, rounds) -> Iterator[Sample]:
    """The measured turns lie either side of the 200th."""
    measure = Measure("turn 200 of one session, CPU ms", 0.5)
    filled = max(0, 199 - rounds // 2)
    _open_warm(server, contenders, _TOOL)
    server.follow(replace(_TOOL, whole=True))

    def fill(contender: Contender) -> None:
        for _ in range(filled):
            contender.order("turns", sessions=["long"], text=workload.QUESTION)

    with ThreadPoolExecutor(len(contenders)) as pool:
        list(pool.map(fill, contenders))
    for number, contender in _interleaved(contenders, rounds):
        yield (
            contender.name,
            measure,
            _go(server, contender, _TOOL, ["long"], earlier=filled + number)["cpu"] * 1000,
        )


def many_sessions(server, contenders, rounds) -> Iterator[Sample]:
    rate = Measure("100 sessions at once, turns/s", 2, higher_is_better=True)
    tail = Measure("100 sessions at once, p95 ms", 0.5)
    script = replace(_TOOL, delay=0.2)
    _open_warm(server, contenders, script)
    for number, contender in _interleaved(contenders, ceil(rounds / 7)):
        report = _go(server, contender, script, [f"s{number}-{each}" for each in range(100)])
        yield contender.name, rate, 100 / report["seconds"]
        yield contender.name, tail, quantiles([turn["seconds"] for turn in report["turns"]], n=20)[-1] * 1000


def handbook(server, contenders, rounds) -> Iterator[Sample]:
    measure = Measure("10,000 chunks, ms to first token", 0.6)
    for contender in contenders:
        contender.open(server, handbook=True)
    for number, contender in _interleaved(contenders, ceil(rounds / 3) + 1):
        question, passage = workload.handbook_question(number)
        script = Script(facts=workload.HANDBOOK_FACTS, delay=0.3 if number else 0, evidence=passage)
        report = _go(server, contender, script, [f"s{number}"], question)
        if number:  # The first round warms up.
            yield contender.name, measure, report["turns"][0]["first"] * 1000


def start_up(server, contenders, rounds) -> Iterator[Sample]:
    """In new processes. Importing lazily only moves work to the first turn, so that is shown too."""
    construct = Measure("import and construct, ms", 1)
    idle = Measure("resident memory then, MB", 1)
    first = Measure("the same and a first turn, ms", 1)
    memory = Measure("resident memory after it, MB", 1)
    _open_warm(server, contenders, _TOOL)  # So that files are cached.
    for _, resident in _interleaved(contenders, ceil(rounds / 7)):
        with closing(Contender(resident.name)) as contender:
            opened = contender.open(server)
            report = _go(server, contender, _TOOL, ["first"])
        yield contender.name, construct, opened["seconds"] * 1000
        yield contender.name, idle, opened["memory"] / 1e6
        yield contender.name, first, (opened["seconds"] + report["seconds"]) * 1000
        yield contender.name, memory, report["memory"] / 1e6


ROWS: dict[str, Row] = {
    "answer": partial(new_sessions, Measure("streamed answer, CPU ms", 0.5), Script()),
    "tool": partial(new_sessions, Measure("tool call and answer, CPU ms", 0.5), _TOOL),
    "paced": paced,
    "long": long_session,
    "many": many_sessions,
    "handbook": handbook,
    "start": start_up,
}
