"""Faults too narrow for the campaign to hit by chance, each placed exactly."""

import asyncio
import multiprocessing
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.desk import REFUND, Desk, approve_all
from turnrail import ConfigError, StoreError
from turnrail.agent.turns import new_turn
from turnrail.store import sessions
from turnrail.store.database import Store


def lose_the_reply_to(agent, statement):
    """The next transaction with this statement commits, but its caller is told that the connection broke."""
    backend = agent.store.backend
    transaction = backend.transaction

    @contextmanager
    def unlucky(write):
        seen = []
        with transaction(write) as execute:
            yield lambda sql, values: seen.append(sql) or execute(sql, values)
        if any(sql.startswith(statement) for sql in seen):
            backend.transaction = transaction
            raise StoreError("The connection broke.")

    backend.transaction = unlucky


def test_an_effect_whose_start_was_saved_unbeknown_fails_cleanly(desk):
    agent = desk.agent(REFUND, "Hello.")
    paused = agent.run("Refund.", session="s")
    lose_the_reply_to(agent, "INSERT INTO effects")
    turn = approve_all(agent, paused)
    assert (turn.outcome, turn.error.code) == ("failed", "store_error")
    assert desk.effects == [] and agent.unknown_effects() == []
    assert agent.run("Hi.", session="s").outcome == "committed"


def test_a_commit_that_was_saved_unbeknown_is_not_denied(desk):
    agent = desk.agent("Hello.", "Hello again.")
    lose_the_reply_to(agent, "INSERT INTO exchanges")
    assert agent.run("Hi.", session="s").answer == "Hello."
    assert agent.run("Hi.", session="s").answer == "Hello again."
    assert agent.store.read(sessions.get, "s").length == 2


def test_a_pause_that_was_saved_unbeknown_is_not_denied(desk):
    agent = desk.agent(REFUND, "Done.")
    lose_the_reply_to(agent, "INSERT INTO approvals")
    assert approve_all(agent, agent.run("Refund.")).outcome == "committed"


async def test_a_claim_that_lands_after_its_caller_left_frees_the_session(desk):
    agent, other = desk.agent(), desk.agent("Hello.")
    await agent.astart()
    admission, backend = await agent.runtime.admission(), agent.store.backend
    announce, entered, proceed = backend.announce, threading.Event(), threading.Event()
    backend.announce = lambda worker: (entered.set(), proceed.wait(60), announce(worker))
    turn, files = await new_turn(agent.runtime, "Hi.", {"session": "s"}, "en")
    claiming = asyncio.create_task(admission.begin(turn, files))
    await asyncio.to_thread(entered.wait)
    backend.announce = announce
    claiming.cancel()
    while admission.engine.worker._watching:
        await asyncio.sleep(0.01)
    proceed.set()
    async with asyncio.timeout(20):
        while not await other.arecover():
            await asyncio.sleep(0.01)
    assert (await other.arun("Hi.", session="s")).outcome == "committed"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_agent_that_was_used_before_a_fork_refuses_in_the_child(tmp_path):
    def child():
        with pytest.raises(ConfigError, match="fork"):
            asyncio.run(asyncio.wait_for(agent.arun("Hi."), 20))

    with Desk(str(tmp_path / "agent.db"), tmp_path) as desk:
        agent = desk.agent("Hello.")
        agent.run("Hi.")
        forked = multiprocessing.get_context("fork").Process(target=child)
        forked.start()
        desk.callback(forked.kill)
        forked.join(30)
        assert forked.exitcode == 0


def test_the_lock_files_of_dead_workers_do_not_pile_up(tmp_path):
    locks = tmp_path / "agent.db-workers"
    locks.mkdir()
    (locks / "dead.worker").touch()
    with Desk(str(tmp_path / "agent.db"), tmp_path) as desk:
        for _ in range(2):
            desk.agent("Hello.").run("Hi.")
        names = {file.stem for file in locks.glob("*.worker")}
        assert len(names) == 2 and "dead" not in names


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_a_server_that_takes_no_more_connections_still_serves_the_open_ones(desk):
    import psycopg

    agent = desk.agent("One.", "Two.")
    agent.run("Hi.")
    server, _, name = desk.store.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    with pytest.raises(StoreError, match="not currently accepting connections"):
        agent.store.compact()
    assert agent.run("Hi.").answer == "Two."


async def test_callers_who_queue_behind_a_silent_server_share_one_timeout():
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    with socket.create_server(("127.0.0.1", 0), backlog=100) as silent:
        store = Store(f"postgresql://127.0.0.1:{silent.getsockname()[1]}/x?connect_timeout=2")
        errors = await asyncio.gather(
            *(store.aread(sessions.latest) for _ in range(30)), return_exceptions=True
        )
        assert all(isinstance(error, StoreError) and "timeout" in str(error) for error in errors)
        silent.setblocking(False)
        attempts = 0
        with suppress(BlockingIOError):
            while True:
                silent.accept()[0].close()
                attempts += 1
    assert attempts <= store.backend.connections
