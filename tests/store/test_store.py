import json
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import zstandard

from tests.desk import REFUND, approve_all
from turnrail import ConfigError, NotFound, StoreError
from turnrail.store import Store, migrations, retention, sessions
from turnrail.testing import ScriptedModel

sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)
TABLES = ("sessions", "exchanges", "turns", "batches", "approvals", "effects", "attachments")


def opened(url):
    with closing(Store(url)) as store:
        return store.read(sessions.latest)


@pytest.mark.parametrize("foreign_database", [False, True])
def test_a_file_that_is_not_ours_is_refused_and_untouched(tmp_path, foreign_database):
    path = tmp_path / "other.db"
    if foreign_database:
        with closing(sqlite3.connect(path)) as other:
            other.execute("CREATE TABLE sessions (id)")
    else:
        path.write_text("Dear diary, " * 100)
    before = path.read_bytes()
    with pytest.raises(StoreError, match="not a Turnrail store"):
        opened(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_later_migration_keeps_the_data_and_an_older_version_then_refuses(desk, monkeypatch):
    desk.agent("Hello.").run("Hi", session="s")
    with monkeypatch.context() as newer:
        newer.setitem(migrations.MIGRATIONS, "9999_later", "ALTER TABLE sessions ADD COLUMN title TEXT")
        assert [row.length for row in opened(desk.store)] == [1]
    with pytest.raises(StoreError, match="newer version"):
        opened(desk.store)


def test_workers_that_start_together_migrate_once(store):
    with ThreadPoolExecutor(8) as workers:
        assert list(workers.map(opened, [store] * 8)) == [[]] * 8


@sqlite_only
def test_only_the_owner_can_read_the_files(desk):
    desk.agent("Hello.").run("Hi")
    files = list(desk.folder.glob("agent.db*"))
    assert files
    assert {file.stat().st_mode & 0o077 for file in files} == {0}


def test_a_configured_secret_is_stored_nowhere(desk):
    secret = "hunter2-" + "x9Qv" * 4
    agent = desk.agent(
        REFUND.but(args={"order_id": secret, "cents": 1}), secrets=[secret], instructions=secret
    )
    agent.run(f"{'x' * 110}{secret}")
    rows = [
        row
        for table in (*TABLES, "blobs")
        for row in agent.store.read(lambda tx, t=table: tx.all(f"SELECT * FROM {t}"))
    ]
    cells = [zstandard.decompress(cell) if isinstance(cell, bytes) else cell for row in rows for cell in row]
    assert "refund" in str(cells)
    assert secret[:8] not in str(cells)


def test_a_secret_that_is_also_a_number_spoils_no_record(desk):
    agent = desk.agent(
        REFUND.but(args={"order_id": "A", "cents": 123456789012}), "Done.", secrets=["123456789012"]
    )
    assert approve_all(agent, agent.run("Go.")).outcome == "committed"
    with pytest.raises(ConfigError, match="ordinary text"):
        desk.agent(secrets=["1234"])


@sqlite_only
def test_growth_is_linear_and_a_prune_shrinks_the_file_but_keeps_what_waits(desk):
    paused = desk.agent(REFUND).run("Go.")
    agent = desk.agent(model=ScriptedModel("Hello there. " * 20, repeat=True, chunk_size=999))
    sizes = []
    for _ in range(3):
        agent.store.compact()
        sizes.append(os.path.getsize(desk.store))
        last = [agent.run("Hi", session="s") for _ in range(100)][-1]
    assert sizes[2] - sizes[1] < 1.2 * (sizes[1] - sizes[0])
    assert agent.store.write(retention.prune, time.time()) == 300
    agent.store.compact()
    assert os.path.getsize(desk.store) < sizes[1]
    with pytest.raises(NotFound):
        agent.turn(last.id)
    assert approve_all(desk.agent("Done."), paused).outcome == "committed"


def test_deleting_a_session_leaves_nothing_of_it(desk):
    agent = desk.agent(REFUND, "Done.", "Hello.")
    approve_all(agent, agent.run("Go.", session="s", attachments=[("note.txt", b"A private note")]))
    agent.store.write(retention.delete_session, "s")
    for table in (*TABLES, "blobs WHERE hash NOT LIKE 'setup-%'"):
        assert agent.store.read(lambda tx, table=table: tx.all(f"SELECT * FROM {table}")) == []
    agent.run("Hi", session="s")
    assert not desk.model.requests[-1].history


def test_a_half_read_listing_holds_up_no_writer(desk):
    agent = desk.agent("One.", "Two.")
    agent.run("a", session="s")
    agent.run("b", session="s")
    listing = iter(agent.store.read(sessions.exchanges, "s"))
    assert next(listing).answer == "One."
    writers = [desk.spawn("chat", f"other{number}") for number in range(4)]
    assert [json.loads(writer.stdout.read()) for writer in writers] == ["committed"] * 4
    assert next(listing).answer == "Two."


def test_a_listing_creates_no_store(store):
    with closing(Store(store, create=False)) as absent, pytest.raises(StoreError, match="run a turn first"):
        absent.read(sessions.latest)


def test_two_threads_may_announce_the_same_worker(store):
    with closing(Store(store)) as ours, closing(Store(store)) as other, ThreadPoolExecutor(8) as threads:
        list(threads.map(ours.backend.announce, ["worker"] * 8))
        assert other.backend.is_alive("worker")
