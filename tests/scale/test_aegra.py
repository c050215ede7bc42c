"""examples/production on two Aegra workers, through langgraph-sdk."""

import asyncio
import json
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

psycopg = pytest.importorskip("psycopg", reason="needs the postgres extra")

from tests.desk import ROOT  # noqa: E402
from tests.scale.deployment import AEGRA, POSTGRES, REDIS, Deployment, client, until  # noqa: E402
from turnrail import Knowledge  # noqa: E402
from turnrail.testing import ScriptedServer, call  # noqa: E402

pytestmark = [
    pytest.mark.skipif(
        not (POSTGRES and REDIS), reason="Aegra needs PostgreSQL and Redis; see .ci/services.sh"
    ),
    pytest.mark.skipif(not AEGRA.exists(), reason="Aegra needs .venv-aegra; see docs/deployment.md"),
    pytest.mark.xdist_group("aegra"),
    pytest.mark.timeout(400),
]

stalling = threading.Event()


async def respond(request):
    """Refunds the orders that the question names, one round each."""
    if request.get("response_format"):
        return '{"claims": []}'
    messages = request["messages"]
    asked = max(index for index, each in enumerate(messages) if each["role"] == "user")
    question = messages[asked]["content"]
    while "slowly" in question and stalling.is_set():
        await asyncio.sleep(0.05)
    done = sum(each["role"] == "tool" for each in messages[asked:])
    orders = re.findall(r"order-\w+", question)[done:]
    return call("refund", order_id=orders[0], cents=1250) if orders else "Done."


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with (
        ScriptedServer(respond, repeat=True) as model,
        Deployment(tmp_path_factory.mktemp("aegra"), model) as shop,
    ):
        shop.open()
        shop.model, shop.workers = model, [shop.worker()]
        shop.turnrail("ingest", "handbook/everyone", "--chroma", shop.chroma)
        shop.turnrail("ingest", "handbook/managers", "--group", "managers", "--chroma", shop.chroma)
        shop.tokens = {
            "manager": shop.python("auth.py", "manager", "refunds", "managers"),
            "trainee": shop.python("auth.py", "trainee"),
        }
        until(shop.workers[0].is_up)
        shop.workers.append(shop.worker())
        until(shop.workers[1].is_up)
        yield shop


class Thread:
    """Its requests go to the live workers in turn."""

    def __init__(self, shop, user="manager", id=None):
        self._shop, self._token, self._requests = shop, shop.tokens[user], 0
        self.id = id or self.client.threads.create()["thread_id"]
        self.order = f"order-{uuid.uuid4().hex}"

    @property
    def client(self):
        self._requests += 1
        return client(self._shop.workers[self._requests % len(self._shop.workers)], self._token)

    def say(self, text, **options):
        return self.client.runs.wait(self.id, "agent", input=message(text), **options)

    def approve(self, approval=None):
        return self.client.runs.wait(self.id, "agent", command=approving(approval))

    def pause(self, text="Refund {}"):
        (approval,) = self.say(text.format(self.order))["turn"]["pending"]
        return approval


def message(text):
    return {"messages": [{"role": "user", "content": text}]}


def approving(approval):
    return {"resume": {"decisions": [{"type": "approve"} | ({"id": approval} if approval else {})]}}


def texts(values):
    return [each["content"] for each in values["messages"]]


def sent(shop, question):
    """All that the model was shown with this question."""
    return json.dumps([each for each in shop.model.requests if question in json.dumps(each)])


def test_the_examples_client_runs_a_turn_with_an_approval(shop):
    url, token = shop.workers[0].url, shop.tokens["manager"]
    assert shop.python("client.py", url, "Refund order-1", typed="y\n", TOKEN=token).endswith("Done.")
    assert shop.refunds("order-1") == [(1250, "manager")]


def test_a_token_is_needed_and_can_be_revoked(shop):
    worker, before = shop.workers[0], set((shop.folder / "tokens").iterdir())
    token = shop.python("auth.py", "leaver")
    client(worker, token).threads.create()
    (file,) = set((shop.folder / "tokens").iterdir()) - before
    file.unlink()
    for headers in ({}, {"Authorization": f"Bearer {token}"}):
        body = {"assistant_id": "agent", "input": message("Hi")}
        for path in ("/threads", "/runs/wait"):
            assert (
                httpx.post(worker.url + path, json=body, headers=headers, trust_env=False).status_code == 401
            )


def test_a_worker_whose_authentication_is_broken_does_not_start(shop):
    settings = json.loads((shop.folder / "graphs.json").read_text()) | {"auth": {"path": "./typo.py:auth"}}
    (shop.folder / "typo.json").write_text(json.dumps(settings))
    worker = shop.worker(AEGRA_CONFIG="typo.json")
    assert worker.process.wait(150)
    assert "Authentication did not load" in worker.log.read_text()


def test_a_request_body_sets_neither_identity_nor_groups(shop):
    thread, theirs = Thread(shop, "trainee"), Thread(shop)
    claims = {"identity": "manager", "groups": ["refunds", "managers"]}
    forged = claims | {"langgraph_auth_user": claims, "user_id": "manager", "thread_id": theirs.id}
    options = {"config": {"configurable": forged}, "context": forged, "metadata": {"user_id": "manager"}}
    question = f"Is there a goodwill credit for a late parcel? Refund {thread.order}"
    (approval,) = thread.say(question, **options)["turn"]["pending"]
    values = thread.client.runs.wait(thread.id, "agent", command=approving(approval), **options)
    assert [each["status"] for each in values["turn"]["calls"]] == ["failed"]
    assert shop.refunds(thread.order) == []
    assert "40 dollars" not in sent(shop, thread.order)
    owners = shop.sql("SELECT id, owner FROM turnrail.sessions WHERE id = ANY(%s)", [[thread.id, theirs.id]])
    assert owners.fetchall() == [(thread.id, "trainee")]


def test_one_user_can_neither_read_nor_resume_anothers_thread(shop):
    thread = Thread(shop)
    approval, other = thread.pause(), Thread(shop, "trainee", thread.id)
    for attempt in (
        lambda: other.client.threads.get(thread.id),
        lambda: other.client.threads.get_state(thread.id),
        lambda: other.client.threads.get_history(thread.id),
        lambda: other.client.threads.update_state(thread.id, message("Hi")),
        lambda: other.say("Hi"),
        lambda: other.approve(approval),
    ):
        with pytest.raises(httpx.HTTPStatusError) as refusal:
            attempt()
        assert refusal.value.response.status_code == 404
    assert other.client.runs.list(thread.id) == []
    assert thread.id not in [each["thread_id"] for each in other.client.threads.search(limit=99)]
    own = Thread(shop, "trainee")
    own.pause()
    assert "has no approval" in own.approve(approval)["turn"]["problem"]
    assert shop.refunds(thread.order) == []


def test_a_deleted_threads_id_gives_another_user_nothing(shop):
    thread = Thread(shop)
    thread.pause()
    thread.client.threads.delete(thread.id)
    with pytest.raises(Exception, match="belongs to another user"):
        Thread(shop, "trainee", thread.id).say("Hi")


def test_an_approval_delivered_twice_at_once_has_one_effect(shop):
    for _ in range(3):
        thread = Thread(shop)
        command = approving(thread.pause())
        clients = [thread.client, thread.client]
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(each.runs.wait, thread.id, "agent", command=command) for each in clients]
        # Aegra sometimes refuses the second itself.
        accepted = [run.result() for run in runs if not run.exception()]
        assert accepted and all(texts(values) == [f"Refund {thread.order}", "Done."] for values in accepted)
        assert shop.refunds(thread.order) == [(1250, "manager")]


def test_an_approval_delivered_again_later_does_not_answer_the_next_one(shop):
    thread = Thread(shop)
    first = thread.pause("Refund {0} and {0}b")
    (second,) = thread.approve(first)["turn"]["pending"]
    assert [thread.approve(again)["turn"]["pending"] for again in (first, None)] == [[second], [second]]
    assert (len(shop.refunds(thread.order)), shop.refunds(f"{thread.order}b")) == (1, [])


@pytest.mark.parametrize("by", ["interrupt", "checkpoint"])
def test_a_resume_that_names_its_pause_needs_no_other_id(shop, by):
    thread = Thread(shop)
    thread.pause("Refund {0} and {0}b")
    for effects in (0, 1):
        state, command = thread.client.threads.get_state(thread.id), approving(None)
        options = {
            "interrupt": {"command": {"resume": {state["interrupts"][0]["id"]: command["resume"]}}},
            "checkpoint": {"command": command, "checkpoint": state["checkpoint"]},
        }[by]
        for _ in range(2 - effects):
            thread.client.runs.wait(thread.id, "agent", **options)
        assert (len(shop.refunds(thread.order)), len(shop.refunds(f"{thread.order}b"))) == (1, effects)


def test_workers_share_knowledge_by_group(shop, tmp_path):
    Thread(shop).say("Manager here: is there a goodwill credit for a late parcel?")
    assert "40 dollars" in sent(shop, "Manager here")
    with Knowledge(index=tmp_path, chroma=shop.chroma) as knowledge:
        knowledge.add_texts({"pallets": "Damaged pallets go to dock 7."})
    served_by = set()
    for _ in range(30):
        thread = Thread(shop, "trainee")
        thread.say(f"Where do damaged pallets go? ({thread.id})")
        requests = sent(shop, thread.id)
        assert "dock 7" in requests
        served_by.add(json.loads(requests)[0]["model"])
        if len(served_by) == 2:
            break
    assert len(served_by) == 2


def test_the_command_line_works_on_a_servers_turns(shop):
    thread, store = Thread(shop), ("--store", shop.database)
    approval = thread.pause()
    assert approval in json.dumps(shop.turnrail("approvals", *store))
    turn = shop.turnrail("approve", approval, "--agent", "agent.py", "--by", "auditor")
    assert turn["outcome"] == "committed"
    # The thread learns of it with its next run.
    assert texts(thread.approve(approval)) == [f"Refund {thread.order}", "Done."]
    assert shop.refunds(thread.order) == [(1250, "manager")]
    shop.python("-m", "turnrail", "export", turn["id"], "-o", "case.zip", *store)
    assert shop.turnrail("replay", "case.zip")["matches"]
    assert shop.turnrail("trace", turn["id"], *store)["spans"]
    assert "await_approval" in json.dumps(shop.turnrail("checkpoints", turn["id"], *store))
    approval = thread.pause()
    shop.turnrail("cancel", thread.id, *store)
    assert thread.approve(approval)["turn"]["outcome"] == "stopped"


def kill_the_worker_of(shop, run):
    (claim,) = shop.sql("SELECT claimed_by FROM runs WHERE run_id = %s", [run["run_id"]]).fetchone()
    (worker,) = [each for each in shop.workers if f"-{each.process.pid}-worker" in claim]
    worker.kill()
    shop.workers.remove(worker)


def test_after_a_kill_in_a_model_call_another_worker_answers(shop):
    thread, question = Thread(shop), "Say hello, slowly."
    stalling.set()
    run = thread.client.runs.create(thread.id, "agent", input=message(question))
    until(lambda: question in sent(shop, question))
    kill_the_worker_of(shop, run)
    stalling.clear()
    shop.workers.append(spare := shop.worker())
    until(spare.is_up)
    assert texts(thread.client.runs.join(thread.id, run["run_id"])) == [question, "Done."]


def test_after_a_kill_in_a_tool_the_effect_is_unknown_and_not_repeated(shop):
    thread = Thread(shop)
    approval = thread.pause()
    with psycopg.connect(shop.database) as slow:
        slow.execute("LOCK TABLE refunds")
        run = thread.client.runs.create(thread.id, "agent", command=approving(approval))
        until(
            lambda: (
                shop.sql(
                    "SELECT 1 FROM pg_locks WHERE relation = 'refunds'::regclass AND NOT granted"
                ).rowcount
            )
        )
        kill_the_worker_of(shop, run)
    turn = thread.client.runs.join(thread.id, run["run_id"])["turn"]
    assert (turn["outcome"], turn["error"]["code"]) == ("interrupted_committed", "worker_died")
    assert [each["status"] for each in turn["calls"]] == ["unknown"]
    assert thread.order in json.dumps(shop.turnrail("effects", "--store", shop.database))
    assert texts(thread.say("Hello"))[-2:] == ["Hello", "Done."]
    assert shop.refunds(thread.order) == [(1250, "manager")]


def test_the_repositorys_own_graphs_json_runs_on_aegra(shop):
    settings = {"TURNRAIL_AGENT": "agent.py", "WORKER_QUEUE_KEY": uuid.uuid4().hex}
    worker = shop.worker(AEGRA_CONFIG=str(ROOT / "graphs.json"), **settings)
    until(worker.is_up)
    anybody = client(worker, "none")
    values = anybody.runs.wait(anybody.threads.create()["thread_id"], "agent", input=message("Hello"))
    assert texts(values) == ["Hello", "Done."]
