"""The real `langgraph dev`, without --allow-blocking, through langgraph-sdk."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest

from tests.desk import REFUND, ROOT, Desk, approve_all
from turnrail import replay
from turnrail.graph.table import TABLE
from turnrail.testing import ScriptedServer, call

pytest.importorskip("langgraph_api", reason="needs the studio extra")
pytestmark = pytest.mark.xdist_group("langgraph_dev")

APPROVE = {"resume": {"decisions": [{"type": "approve"}]}}


def respond(request):
    last = request["messages"][-1]
    if request.get("response_format"):
        return '{"claims": []}'
    if last["role"] == "tool":
        asked_twice = request["messages"][-3]["content"] == "Refund twice"
        return call("refund", order_id="B-2", cents=5) if asked_twice else "Done."
    return {
        "Refund": REFUND,
        "Refund twice": REFUND,
        "Tag": call("tag", order_id="A"),
        "Wait": call("linger"),
        "Leak": "```draft",
    }.get(last["content"], "Hello.")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    from langgraph_sdk import get_sync_client

    folder = tmp_path_factory.mktemp("served")
    # The server writes into its working folder, so it gets one that only looks like the checkout.
    shutil.copy(ROOT / "graphs.json", folder)
    (folder / "turnrail").symlink_to(ROOT / "turnrail")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Desk(str(folder / "agent.db"), folder) as desk, ScriptedServer(respond, repeat=True) as model:
        settings = {"DESK_STORE": desk.store, "DESK_FOLDER": str(folder), "DESK_MODEL": model.url}
        environment = (
            os.environ | settings | {"TURNRAIL_AGENT": "tests.server.served:agent", "PYTHONPATH": str(ROOT)}
        )
        options = ["--config", "graphs.json", "--port", str(port), "--no-browser", "--no-reload"]
        with open(folder / "log", "w") as log:
            command = [sys.executable, "-m", "langgraph_cli", "dev", *options]
            server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        try:
            desk.client = get_sync_client(url=f"http://127.0.0.1:{port}")
            while not _is_up(desk.client):
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            yield desk
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(60)


def _is_up(client):
    try:
        return bool(client.assistants.search())
    except httpx.TransportError:
        return False


class Thread:
    def __init__(self, desk):
        self.desk, self.client = desk, desk.client
        self.id = self.client.threads.create()["thread_id"]
        self._before = len(desk.effects)

    @property
    def effects(self):
        return self.desk.effects[self._before :]

    def run(self, text=None, **options):
        question = text and {"messages": [{"role": "user", "content": text}]}
        return self.client.runs.wait(self.id, "agent", input=question, **options)

    def approving(self, by):
        """The options of a run that approves what the thread asks now, as each kind of client sends it."""
        state = self.client.threads.get_state(self.id)
        (interrupt,) = state["interrupts"]
        named = [{"type": "approve", "id": each["id"]} for each in interrupt["value"]["action_requests"]]
        return {
            "request": {"command": {"resume": {"decisions": named}}},
            "interrupt": {"command": {"resume": {interrupt["id"]: APPROVE["resume"]}}},
            "checkpoint": {"command": APPROVE, "checkpoint": state["checkpoint"]},
        }[by]

    def checkpoint_before(self, node):
        history = self.client.threads.get_history(self.id, limit=99)
        return next(each["checkpoint"] for each in history if each["next"] == [node])


@pytest.fixture
def thread(served):
    return Thread(served)


def asked(values):
    return values["__interrupt__"][0]["value"]["action_requests"]


def said(values):
    return [message["content"] for message in values["messages"]]


def test_the_graph_endpoint_tags_each_state_with_its_actor(served):
    nodes = served.client.assistants.get_graph("agent")["nodes"]
    actors = {node["id"]: node["metadata"]["actor"] for node in nodes if node.get("metadata")}
    assert actors == {state: row.actor for state, row in TABLE.items()}


def test_a_refund_pauses_resumes_and_replays(thread):
    paused = thread.run("Refund")
    assert ([each["name"] for each in asked(paused)], thread.effects) == (["refund"], [])
    done = thread.run(command=APPROVE)
    assert (said(done), done["turn"]["outcome"], len(thread.effects)) == (["Refund", "Done."], "committed", 1)
    turn = thread.desk.agent().turn(done["turn"]["id"])
    assert turn.session == thread.id
    assert replay(turn.bundle()).matches
    assert replay(turn, start=5).matches


def test_new_input_during_a_pause_asks_the_same_again(thread):
    paused = thread.run("Refund")
    again = thread.run("Never mind")
    assert (asked(again), said(again), thread.effects) == (asked(paused), ["Refund"], [])


def test_the_client_is_told_what_is_wrong_with_its_input(thread):
    with pytest.raises(Exception, match="send one in `messages`"):
        thread.client.runs.wait(thread.id, "agent", input={"question": "Hi"})
    with pytest.raises(Exception, match="message is empty"):
        thread.run(" ")


def test_a_malformed_resume_asks_again_and_an_edit_then_runs(thread):
    thread.run("Refund")
    assert "decisions" in thread.run(command={"resume": "yes"})["__interrupt__"][0]["value"]["problem"]
    edit = {"type": "edit", "edited_action": {"name": "refund", "args": {"order_id": "B", "cents": 1}}}
    thread.run(command={"resume": {"decisions": [edit]}})
    assert thread.effects == ["refund B 1"]


@pytest.mark.parametrize("by", ["request", "interrupt", "checkpoint"])
def test_a_resume_that_names_its_pause_answers_that_one_only(thread, by):
    thread.run("Refund twice")
    first = thread.approving(by)
    second = thread.run(**first)["turn"]["pending"]
    assert (thread.run(**first)["turn"]["pending"], thread.effects) == (second, ["refund A-17 1250"])
    assert said(thread.run(**thread.approving(by))) == ["Refund twice", "Done."]
    assert thread.effects == ["refund A-17 1250", "refund B-2 5"]


def test_a_double_click_that_names_nothing_leaves_the_next_call_waiting(thread):
    assert not thread.run("Refund twice")["__interrupt__"][0]["value"]["needs_id"]
    thread.client.runs.create(thread.id, "agent", command=APPROVE)
    for _ in range(2):
        value = thread.run(command=APPROVE, multitask_strategy="enqueue")["__interrupt__"][0]["value"]
        assert (value["needs_id"], thread.effects) == (True, ["refund A-17 1250"])
    (request,) = value["action_requests"]
    assert request["args"]["order_id"] == "B-2" and "its request's id" in request["description"]
    assert said(thread.run(**thread.approving("request")))[-1] == "Done."


def test_a_resume_after_the_end_is_not_kept_for_the_next_turn(thread):
    thread.run("Refund")
    for _ in range(2):
        thread.run(command=APPROVE)
    assert (len(asked(thread.run("Refund"))), len(thread.effects)) == (1, 1)
    assert (thread.run(command=APPROVE)["turn"]["outcome"], len(thread.effects)) == ("committed", 2)


def test_no_jump_skips_the_approval(thread):
    paused = thread.run("Refund")
    jumped = thread.run(
        command={"goto": "execute_tools", "update": {"turn": paused["turn"] | {"pending": []}}}
    )
    assert (asked(jumped), thread.effects) == (asked(paused), [])


@pytest.mark.parametrize("node", ["execute_tools", "await_approval"])
def test_a_fork_is_a_new_turn_that_asks_again(thread, node):
    first = thread.run("Refund")["turn"]["id"]
    thread.run(command=APPROVE)
    forked = thread.run(checkpoint=thread.checkpoint_before(node))
    assert (forked["turn"]["id"] != first, len(asked(forked)), len(thread.effects)) == (True, 1, 1)


@pytest.mark.parametrize("node", ["plan_turn", "audit_answer"])
def test_a_fork_asks_even_for_an_effect_that_needed_no_approval(thread, node):
    thread.run("Tag")
    thread.run("Tag")
    forked = thread.run(checkpoint=thread.checkpoint_before(node))
    assert (len(asked(forked)), len(thread.effects)) == (1, 2)


def test_an_approval_given_elsewhere_is_not_run_again(thread):
    agent = thread.desk.agent("Refunded.")
    approve_all(agent, agent.turn(thread.run("Refund")["turn"]["id"]))
    assert (said(thread.run(command=APPROVE)), len(thread.effects)) == (["Refund", "Refunded."], 1)


def test_only_what_is_committed_is_streamed(thread):
    question = {"messages": [{"role": "user", "content": "Leak"}]}
    modes = ["messages-tuple", "values", "updates"]
    parts = list(thread.client.runs.stream(thread.id, "agent", input=question, stream_mode=modes))
    assert [part.data[0]["content"] for part in parts if part.event == "messages"] == ["Hello."]
    assert "regenerate_from_evidence" in json.dumps(parts)
    assert "```draft" not in json.dumps(parts)


def test_cancelling_the_run_stops_the_turn(thread):
    run = thread.client.runs.create(
        thread.id, "agent", input={"messages": [{"role": "user", "content": "Wait"}]}
    )
    thread.desk.wait_for("lingering")
    thread.client.runs.cancel(thread.id, run["run_id"], wait=True)
    assert said(thread.run("Hi"))[-1] == "Hello."
