"""How a turn's cost and the store grow with a session, and what tracing and recording take of it.

python -m benchmarks.growth

The turn is that of benchmarks.peers: one tool call, then an answer in 200 chunks, over HTTP on loopback.
"""

import asyncio
import tempfile
import time
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from benchmarks.peers import workload
from benchmarks.peers.processes import Server
from benchmarks.peers.server import Script
from turnrail import Agent, Auditor, Model, tool
from turnrail.trace.tape import Tape, perform

WINDOW = 128_000


class Unseen(nullcontext):
    def __enter__(self):
        return self

    def set(self, **attributes):
        pass

    def began(self, at):
        return self


class BlankTape(Tape):
    """Does the work and keeps nothing, which the product has no setting for."""

    def span(self, *names, **attributes):
        return Unseen()

    async def _record(self, key, decision, work):
        return await perform(key, work)

    def drain(self):
        return None


def make_agent(url: str, store: Path) -> Agent:
    return Agent(
        Model("gpt-4.1", base_url=url, context_window=WINDOW),
        instructions=workload.INSTRUCTIONS,
        tools=[tool(each, effect="read_only") for each in workload.TOOLS],
        auditor=Auditor(claims="off"),
        store=store,
    )


async def timed(agent: Agent, session: str | None = None):
    started = time.process_time()
    turn = await agent.arun(workload.QUESTION, session=session)
    spent = time.process_time() - started
    if turn.outcome != "committed":
        raise SystemExit(f"A turn ended {turn.outcome}: {turn.error}")
    return spent * 1000, turn


async def tracing(url: str, folder: Path) -> None:
    on, off = [], []
    async with make_agent(url, folder / "tracing.db") as agent:
        for _ in range(300):
            on.append((await timed(agent))[0])
            with patch("turnrail.graph.engine.Tape", BlankTape):
                off.append((await timed(agent))[0])
    share = 1 - median(off) / median(on)
    print(f"tracing and recording: {median(on):.2f} ms with, {median(off):.2f} ms without: {share:.0%}")


async def long_session(url: str, folder: Path) -> None:
    """The turns around the 200th of one session alternate with those around the 2,000th of another."""
    async with make_agent(url, folder / "small.db") as agent:
        for _ in range(200):
            await timed(agent, "s")
    print(f"store after 200 turns: {(folder / 'small.db').stat().st_size / 1e6:.2f} MB")
    async with make_agent(url, folder / "long.db") as agent:
        old = [await timed(agent, "old") for _ in range(1980)]
        for _ in range(180):
            await timed(agent, "young")
        pairs = [(await timed(agent, "young"), await timed(agent, "old")) for _ in range(40)]
        early, late = (median(spent for spent, _ in side) for side in zip(*pairs, strict=True))
        print(f"turn 200: {early:.2f} ms; turn 2,000: {late:.2f} ms; ratio {late / early:.2f}")
        print(f"mean of turns 1 to 1,980, summaries included: {mean(spent for spent, _ in old):.2f} ms")
        recordings = (turn.recording for _, turn in old)
        prompts = [entry.value for each in recordings for entry in each.entries if entry.kind == "prompt"]
        print(f"largest request: {max(each['tokens'] for each in prompts):,} of {WINDOW:,} tokens, estimated")
        print(f"summaries written: {sum(each['purpose'] == 'history_summary' for each in prompts)}")


async def main() -> None:
    with closing(Server()) as server, tempfile.TemporaryDirectory() as folder:
        server.follow(Script(facts=workload.ORDER_FACTS, call_tool=True))
        await tracing(server.url, Path(folder))
        await long_session(server.url, Path(folder))


if __name__ == "__main__":
    asyncio.run(main())
