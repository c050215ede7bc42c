"""Every known provider shape through a real turn on loopback, then the CPU that one model call costs.

python -m benchmarks.wire [--calls 300]
"""

import argparse
import itertools
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

from langchain_openai import ChatOpenAI

from tests.models.rows import ROWS
from tests.models.shop import FIND, find_order, request
from turnrail import Model
from turnrail.core import background
from turnrail.core.messages import Message, Reply
from turnrail.testing import ScriptedServer
from turnrail.testing.wire import streamed

TOOLS = [find_order.spec.but(name=f"tool_{number}") for number in range(11)]
HISTORY = [Message(role=role, text="word " * 60) for role in ("user", "assistant") * 400]
TEXT = Reply(text="word " * 200)
CALL = streamed(Reply(calls=(FIND.but(id="call"),)), 100, size=16, delay=0)
# By the question that asks for it: the response, the history, and the share of --calls.
CASES = {
    "one tool call": (CALL, (), 1),
    "200 chunks at once": (streamed(TEXT, 100, size=5, delay=0), (), 0.3),
    "200 chunks 3 ms apart": (streamed(TEXT, 100, size=5, delay=0.003), (), 0.03),
    "one tool call after 800 messages": (CALL, HISTORY, 0.3),
}


async def play_rows(folder: Path) -> int:
    failed = 0
    for group, rows in itertools.groupby(enumerate(ROWS), lambda each: each[1].group):
        outcomes = []
        for number, row in rows:
            try:
                await row.verify(folder / f"{number}.db")
                outcomes.append(True)
            except AssertionError as problem:
                print(f"  FAILED {row.name}: {str(problem)[:200]}")
                outcomes.append(False)
        print(f"{group:34}{sum(outcomes):>4} of {len(outcomes)}")
        failed += outcomes.count(False)
    return failed


def serve(pipe) -> None:
    with ScriptedServer(
        lambda body: CASES[body["messages"][-1]["content"]][0], repeat=True, record=False
    ) as server:
        pipe.send(server.url)
        pipe.recv()


async def time_calls(url: str, calls: int) -> None:
    model = Model("scripted", base_url=url)
    schemas = [
        {"name": spec.name, "description": spec.description, "parameters": spec.parameters} for spec in TOOLS
    ]
    stock = ChatOpenAI(model="scripted", base_url=url, api_key="none").bind_tools(schemas)
    await model.start()

    async def ours(question, history):
        await model.complete(request(question, tools=TOOLS, history=history, tokens=100), lambda *_: None)

    async def theirs(question, history):
        async for _ in stock.astream([*((each.role, each.text) for each in history), ("user", question)]):
            pass

    print(f"\n{'median ms per call':34}{'Model CPU':>10}{'wall':>8}{'ChatOpenAI CPU':>16}{'wall':>8}")
    for question, (_, history, share) in CASES.items():
        samples = {ours: [], theirs: []}
        for _ in range(3):
            for ask, taken in samples.items():
                for _ in range(max(1, int(calls * share / 3))):
                    cpu, wall = time.process_time(), time.perf_counter()
                    await ask(question, history)
                    taken.append((time.process_time() - cpu, time.perf_counter() - wall))
        medians = [
            1000 * statistics.median(each) for taken in samples.values() for each in zip(*taken, strict=True)
        ]
        print("{:34}{:10.2f}{:8.1f}{:16.2f}{:8.1f}".format(question, *medians))
    await model.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=300)
    calls = parser.parse_args().calls
    with tempfile.TemporaryDirectory() as folder:
        failed = background.wait(play_rows(Path(folder)))
    # The server has a process of its own, so that its CPU is not counted.
    here, there = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve, args=[there], daemon=True)
    server.start()
    background.wait(time_calls(here.recv(), calls))
    here.send(None)
    server.join()
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
