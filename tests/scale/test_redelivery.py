"""A run that a server delivers again, as Aegra does when a worker dies before reporting the run's end."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.desk import REFUND
from turnrail.server import serve
from turnrail.testing import call

QUESTION = {"messages": [{"role": "user", "content": "Go."}]}
APPROVE = Command(resume={"decisions": [{"type": "approve"}]})


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "agent.db")


def served(agent):
    return serve(agent).copy({"checkpointer": InMemorySaver()})


def run(name, **configurable):
    return {"configurable": {"thread_id": "s", "run_id": name, **configurable}, "metadata": {"run_id": name}}


async def test_a_run_whose_checkpoints_were_lost_repeats_no_effect(desk):
    agent = desk.agent(call("tag", order_id="A-17"), "Done.", call("tag", order_id="A-17"), "Done again.")
    first = await served(agent).ainvoke(QUESTION, run("one"))
    again = await served(agent).ainvoke(QUESTION, run("one"))
    assert again["turn"] == first["turn"]
    assert [each.content for each in again["messages"]] == ["Go.", "Done."]
    assert desk.effects == ["tag A-17"]


async def test_a_run_that_goes_on_from_a_stale_checkpoint_is_no_fork(desk):
    graph = served(desk.agent(call("tag", order_id="A-17"), "Done.", call("tag", order_id="A-17"), "Again."))
    first = await graph.ainvoke(QUESTION, run("one"))
    (stale,) = [
        each async for each in graph.aget_state_history(run("one")) if each.next == ("execute_tools",)
    ]
    again = await graph.ainvoke(None, run("one", checkpoint_id=stale.config["configurable"]["checkpoint_id"]))
    assert again["turn"] == first["turn"]
    assert desk.effects == ["tag A-17"]


async def test_a_resume_that_comes_again_does_not_approve_the_next_call(desk):
    graph = served(desk.agent(REFUND, call("refund", order_id="B-2", cents=5), "Done."))
    await graph.ainvoke(QUESTION, run("ask"))
    first = await graph.ainvoke(APPROVE, run("approve"))
    again = await graph.ainvoke(APPROVE, run("approve"))
    assert again["turn"]["pending"] == first["turn"]["pending"] != []
    assert desk.effects == ["refund A-17 1250"]
    second = Command(resume={again["__interrupt__"][0].id: APPROVE.resume})
    assert (await graph.ainvoke(second, run("approve the second")))["turn"]["outcome"] == "committed"


@pytest.mark.parametrize("same_id", [False, True])
async def test_decisions_that_could_land_on_the_wrong_call_are_refused(desk, same_id):
    graph = served(desk.agent([REFUND, call("refund", order_id="B-2", cents=5)], "Done."))
    pending = (await graph.ainvoke(QUESTION, run("ask")))["turn"]["pending"]
    decisions = [
        {"type": "approve", "id": pending[1]},
        {"type": "reject", "id": pending[1] if same_id else None},
    ]
    turn = (await graph.ainvoke(Command(resume={"decisions": decisions}), run("decide")))["turn"]
    assert (turn["pending"], desk.effects) == (pending, [])
    assert "an id of its own" in turn["problem"]
