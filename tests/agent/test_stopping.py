"""Cancelling, dead workers and shutdown."""

import asyncio
import json
from contextlib import aclosing

import pytest

from tests.desk import LOOKUP, REFUND, approve_all
from turnrail import AlreadyDecided, Limits, Model, SessionBusy, replay
from turnrail.core.errors import HoldLost
from turnrail.graph.admission import Admission
from turnrail.store import sessions
from turnrail.store.hold import Hold
from turnrail.testing import ScriptedModel, ScriptedServer, call


def hold_back_the_end_until_it_is_read_as_running(monkeypatch):
    """Whoever asks where the turn stands hears "running", but only once its holder has gone."""
    end, standing, read = Hold.end, Admission._standing, asyncio.Event()

    async def late_end(*given):
        await read.wait()
        await end(*given)

    async def stale_standing(admission, turn):
        now = await standing(admission, turn)
        read.set()
        while now.holder in admission.engine.worker.holds:
            await asyncio.sleep(0.001)
        return now

    monkeypatch.setattr(Hold, "end", late_end)
    monkeypatch.setattr(Admission, "_standing", stale_standing)


def test_a_cancel_midway_through_a_draft_leaves_it_in_the_trace_only(desk):
    agent = desk.agent(model=ScriptedModel("abc " * 500, "Hello.", chunk_size=4, delay=0.02))
    for count, event in enumerate(
        each for each in agent.stream("Talk.", session="s") if each.type == "draft"
    ):
        if count == 2:
            turn = agent.cancel(event.turn_id)
    assert (turn.outcome, turn.answer) == ("stopped", None)
    assert "abc abc abc" in turn.trace.model_dump_json()
    agent.run("Hi", session="s")
    assert not desk.model.requests[-1].history


def test_leaving_a_stream_cancels_its_turn(desk):
    agent = desk.agent(model=ScriptedModel("abc " * 500, "Hello.", chunk_size=4, delay=0.02))
    for event in agent.stream("Talk.", session="s"):
        if event.type == "draft":
            break
    assert agent.turn(event.turn_id).outcome == "stopped"
    assert agent.run("Hi", session="s").outcome == "committed"


async def test_cancelling_the_callers_task_cancels_the_turn(desk):
    agent = desk.agent(call("linger"), call("linger"), "Hello.")
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(None) as scope:
            running = asyncio.create_task(asyncio.to_thread(desk.wait_for, "lingering"))
            running.add_done_callback(lambda _: scope.reschedule(0))
            await agent.arun("Wait.", session="s")
    async with aclosing(agent.astream("Wait.", session="s")) as events:
        async for event in events:
            if event.state == "execute_tools":
                break
    assert (await agent.arun("Hi", session="s")).outcome == "committed"


@pytest.mark.parametrize("ends_meanwhile", [False, True])
async def test_the_next_message_waits_for_a_stream_that_was_just_left(desk, monkeypatch, ends_meanwhile):
    agent = desk.agent(model=ScriptedModel("abc " * 500, "Hello.", chunk_size=4, delay=0.02))
    if ends_meanwhile:
        hold_back_the_end_until_it_is_read_as_running(monkeypatch)
    async for event in agent.astream("Talk.", session="s"):
        if event.type == "draft":
            break
    assert (await agent.arun("Hi", session="s")).answer == "Hello."


def test_a_dropped_stream_may_be_collected_on_the_stores_own_thread(desk):
    agent = desk.agent(model=ScriptedModel("abc " * 500, chunk_size=4, delay=0.02))
    streams = [agent.stream("Talk.")]
    turn = next(streams[0]).turn_id
    asyncio.run(agent.store.awrite(lambda _: streams.clear()))
    assert agent.cancel(turn).outcome == "stopped"


def test_cancelling_a_paused_turn_closes_its_approval(desk):
    agent = desk.agent(REFUND)
    paused = agent.run("Go.", session="s")
    turn = desk.agent().cancel("s")
    assert (turn.outcome, [each.status for each in turn.calls]) == ("stopped", ["cancelled"])
    with pytest.raises(AlreadyDecided):
        approve_all(agent, paused)
    assert (agent.approvals(), desk.effects) == ([], [])


def test_after_a_write_and_a_stop_a_strict_server_is_told_what_ran(desk):
    with ScriptedServer([call("tag", order_id="A-17"), call("linger")], "Hello.") as server:
        agent = desk.agent(model=Model("m", base_url=server.url))
        for event in agent.stream("Tag it.", session="s"):
            if event.state == "execute_tools":
                desk.wait_for("lingering")
                turn = agent.cancel("s")
        assert (turn.outcome, [each.status for each in turn.calls]) == (
            "interrupted_committed",
            ["ok", "cancelled"],
        )
        assert agent.run("Hi", session="s").outcome == "committed"
        assert "tagged" in json.dumps(server.requests[-1]["messages"])


@pytest.mark.parametrize("ending", ["cancelled", "worker_died", "tool_rounds_spent"])
def test_a_strict_server_accepts_the_turn_after_one_that_ended_among_its_calls(desk, ending):
    if ending == "cancelled":
        agent = desk.agent(call("linger"))
        for event in agent.stream("Go.", session="s"):
            if event.state == "execute_tools":
                desk.wait_for("lingering")
                ended = agent.cancel("s")
    elif ending == "worker_died":
        agent = desk.agent([LOOKUP, call("refund", order_id="DIE", cents=1), REFUND])
        paused = agent.run("Go.", session="s")
        agent.resume(paused.id, {paused.pending[1].id: "approve"})
        (desk.folder / "go").touch()
        desk.spawn("approve", paused.id, paused.pending[0].id, "p").wait()
        (ended,) = agent.recover()
    else:
        tagging = ScriptedModel(call("tag", order_id="A-17"), repeat=True)
        ended = desk.agent(model=tagging, limits=Limits(tool_rounds=2)).run("Go.", session="s")
    assert ended.error.code == ending
    with ScriptedServer("Hello.") as server:
        assert desk.agent(model=server.model()).run("Hi", session="s").answer == "Hello."
    results = [each for each in server.requests[0]["messages"] if each["role"] == "tool"]
    assert len(results) == (0 if ending == "cancelled" else len(ended.calls))


def test_a_cancel_reaches_another_process(desk):
    holder = desk.spawn("linger", "s")
    desk.wait_for("lingering")
    assert desk.agent().cancel("s").outcome == json.loads(holder.stdout.read()) == "stopped"


def test_a_live_holder_makes_the_session_busy_and_a_dead_one_does_not(desk):
    holder, agent = desk.spawn("linger", "s"), desk.agent("Hello.")
    desk.wait_for("lingering")
    with pytest.raises(SessionBusy):
        agent.run("Hi", session="s")
    assert agent.recover() == []
    dead = agent.store.read(sessions.get, "s").open_turn
    holder.kill()
    holder.wait()
    assert agent.run("Hi", session="s").outcome == "committed"
    assert (agent.turn(dead).outcome, agent.turn(dead).error.code) == ("failed", "worker_died")
    assert replay(agent.turn(dead)).matches


def test_a_worker_that_lost_its_hold_starts_no_effect_and_writes_nothing(desk):
    def usurp(request):
        agent.store.write(lambda tx: tx.run("UPDATE sessions SET holder = 'other.1'"))
        return call("tag", order_id="A-17")

    agent = desk.agent(usurp)
    with pytest.raises(HoldLost):
        agent.run("Tag it.", session="s")
    assert (desk.effects, agent.store.read(sessions.get, "s").length) == ([], 0)


async def test_closing_drains_running_turns(desk):
    agent = desk.agent(model=ScriptedModel("Hello there, friend.", chunk_size=4, delay=0.05))
    assert agent.lifecycle == "not_initialized"
    events = agent.astream("Hi")
    await anext(events)
    assert agent.lifecycle == "running"
    await agent.aclose()
    assert [event async for event in events][-1].turn.outcome == "committed"
    assert agent.lifecycle == "not_initialized"
