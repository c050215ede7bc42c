"""Cancelling work in flight, and calls that run together."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.tools.rig import alive, eventually
from tests.tools.test_local import family
from turnrail import tool
from turnrail.core.calls import Permission, Ruling
from turnrail.testing import call
from turnrail.tools.builtins import SearxNG, run_command, web_search


def cancel_when(agent, begun):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(agent.run, "Go.", session="s")
        begun()
        agent.cancel("s")
        turn = running.result(60)
    assert agent.run("Hi.", session="s").outcome == "committed"
    return turn


@pytest.mark.parametrize("where", ["model", "tool"])
def test_a_cancel_interrupts_async_work(agent_with, where):
    begun, unwound = threading.Event(), threading.Event()

    async def linger(request=None):
        begun.set()
        try:
            await asyncio.sleep(120)
        finally:
            unwound.set()

    first = linger if where == "model" else call("linger")
    agent = agent_with([tool(linger, effect="read_only")], first, "Hello.")
    assert cancel_when(agent, lambda: begun.wait(60)).outcome == "stopped"
    assert unwound.is_set()


def test_a_cancel_interrupts_a_search(agent_with, site):
    site.on("/search", site.hang)
    agent = agent_with([web_search(SearxNG(site.url))], call("web_search", query="cedar"), "Hello.")
    turn = cancel_when(agent, lambda: eventually(lambda: site.requests))
    assert (turn.outcome, turn.calls[0].status) == ("stopped", "cancelled")


def test_a_cancel_kills_a_command_and_its_child(agent_with, tmp_path):
    argv, pids = family(tmp_path)
    tools, allowed = [run_command(["sh"], cwd=tmp_path)], Ruling(permission=Permission.RUN)
    agent = agent_with(tools, call("run_command", argv=argv), "Hello.", policy=lambda *_: allowed)
    turn = cancel_when(agent, pids)
    assert (turn.outcome, turn.calls[0].status) == ("interrupted_committed", "unknown")
    eventually(lambda: not any(map(alive, pids())))


def test_five_reads_run_together(agent_with):
    together = threading.Barrier(5)
    meet = tool(lambda n: together.wait(20), name="meet", effect="read_only")
    turn = agent_with([meet], [call("meet", n=n) for n in range(5)], "Done.").run("Go.")
    assert sorted(each.result for each in turn.calls) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("contract", [{"effect": "idempotent"}, {"effect": "read_only", "parallel": False}])
def test_other_calls_run_alone_and_in_order(agent_with, contract):
    log = []

    async def step(n: int):
        log.append(n)
        await asyncio.sleep(0.01)
        log.append(n)

    agent_with([tool(step, **contract)], [call("step", n=n) for n in range(3)], "Done.").run("Go.")
    assert log == [0, 0, 1, 1, 2, 2]


async def test_a_turn_runs_while_a_hundred_others_are_stuck_in_blocking_tools(agent_with):
    stuck, release = [], threading.Event()

    @tool(effect="read_only", timeout=120)
    def work(hang: bool):
        if hang:
            stuck.append(1)
            release.wait()

    def reply(request):
        last = request.prompt.messages[-1]
        return "Done." if last.role == "tool" else call("work", hang="Hang" in last.text)

    agent = agent_with([work], *[reply] * 202)
    others = asyncio.gather(*(agent.arun("Hang.") for _ in range(100)))
    await asyncio.to_thread(eventually, lambda: len(stuck) == 100)
    assert (await agent.arun("Hurry.")).calls[0].status == "ok"
    release.set()
    assert {turn.outcome for turn in await others} == {"committed"}
