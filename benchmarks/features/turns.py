"""A turn on each large input, by each route."""

import time
from statistics import median
from typing import NamedTuple

from langgraph_sdk.client import SyncLangGraphClient

from benchmarks.features import agents
from benchmarks.features.routes import BARE, by_api, by_command, by_server, langgraph_dev, message
from benchmarks.features.timing import heading, row, timed
from turnrail.testing import call

_CALLS = {"Find": call("find_1", name="a"), "List": call("orders"), "Refund": call("refund", order_id="A-8")}
_SERVER_REPEATS = 7


class Load(NamedTuple):
    label: str
    agent: str
    """Its name in `agents` and in `graphs`."""
    text: str
    earlier_turns: int = 0


def respond(request: dict):
    """The model calls the tool that the message stands for, and then answers."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return "Order A-8 has a total of 2." if len(last["content"]) > 1000 else "Done."
    return _CALLS.get(last["content"], "I do not know.")


def measure(line_of_pdf: str) -> None:
    loads = [
        Load("no tools", "plain", "Hi"),
        Load("a call, with 2 tools declared", "few_tools", "Find"),
        Load("a call, with 200 tools declared", "many_tools", "Find"),
        Load("a 5 MB tool result", "large_result", "List"),
        Load("a search of a 500-page PDF", "documents", line_of_pdf),
        Load("an approval and its resume", "refunds", "Refund"),
        Load("after 200 turns of its thread", "plain", "Hi", earlier_turns=200),
        Load("a store with 100,000 turns", "full_store", "Hi"),
    ]
    local = [_locally(load) for load in loads]
    with langgraph_dev({load.agent for load in loads}) as client:
        heading("A turn, median ms", "API", "CLI", "Server", "Bare graph on it", "Our share")
        for load, seconds in zip(loads, local, strict=True):
            ours, bare = (_served(client, graph, load) for graph in (load.agent, BARE))
            row(load.label, *seconds, ours, bare, ours - bare)
        heading("On the server", "Median ms")
        row("from a run's request to its first node", _queue_wait(client))


def _locally(load: Load) -> tuple[float, float]:
    session = "long" if load.earlier_turns else None
    with getattr(agents, load.agent)() as agent:
        for _ in range(load.earlier_turns):
            by_api(agent, load.text, session)
        api = timed(lambda: by_api(agent, load.text, session), 21)
    return api, timed(lambda: by_command(load.agent, load.text, session), 3)


def _served(client: SyncLangGraphClient, graph: str, load: Load) -> float:
    """Runs follow each other at once, so that each meets the server's polling at the same point."""
    count = 1 if load.earlier_turns else _SERVER_REPEATS + 1
    threads = [client.threads.create()["thread_id"] for _ in range(count)]
    if load.earlier_turns:
        _lengthen(client, graph, load, threads[0])
        threads *= _SERVER_REPEATS + 1

    def turn() -> None:
        by_server(client, graph, load.text, threads.pop())

    turn()  # It starts the agent.
    return timed(turn, _SERVER_REPEATS)


def _lengthen(client: SyncLangGraphClient, graph: str, load: Load, thread: str) -> None:
    """Runs that are already queued do not wait for a poll."""
    for _ in range(load.earlier_turns):
        run = client.runs.create(thread, graph, input=message(load.text), multitask_strategy="enqueue")
    if len(client.runs.join(thread, run["run_id"])["messages"]) != 2 * load.earlier_turns:
        raise SystemExit(f"Not every earlier turn of {graph} was answered.")


def _queue_wait(client: SyncLangGraphClient) -> float:
    waits = []
    for thread in [client.threads.create()["thread_id"] for _ in range(_SERVER_REPEATS)]:
        sent = time.time()
        waits.append(float(by_server(client, BARE, "Hi", thread)["messages"][-1]["content"]) - sent)
    return median(waits)
