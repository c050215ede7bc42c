import asyncio
import os
import shutil
import signal
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from turnrail import Knowledge
from turnrail.core.errors import ConfigError, InputError, StoreError
from turnrail.retrieval import readers
from turnrail.retrieval.files import Source
from turnrail.retrieval.manifest import Manifest


def sources(knowledge, query, **options):
    return sorted(hit.source for hit in knowledge.search(query, **options))


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that were parsed."""
    names, read = [], readers.read
    monkeypatch.setattr(readers, "read", lambda name, data: names.append(name) or read(name, data))
    return names


def test_only_what_changed_is_read(docs, index, parsed):
    assert Knowledge(docs, index=index).ingest().added == ("refunds.md", "warehouse.txt")
    (docs / "refunds.md").write_text("Refunds take seven days.")
    os.utime(docs / "warehouse.txt", (1, 1))
    (docs / "new.md").write_text("Gift cards never expire.")
    parsed.clear()
    knowledge = Knowledge(docs, index=index)
    report = knowledge.ingest()
    assert (report.added, report.updated, report.unchanged) == (("new.md",), ("refunds.md",), 1)
    assert parsed == ["new.md", "refunds.md"]
    assert (sources(knowledge, "three"), sources(knowledge, "seven")) == ([], ["refunds.md"])
    (docs / "new.md").unlink()
    assert knowledge.ingest().removed == ("new.md",)
    assert sources(knowledge, "gift") == []


def test_with_nothing_changed_no_file_is_opened_or_written(docs, index, monkeypatch):
    Knowledge(docs, index=index).ingest()
    before = {path: path.stat().st_mtime_ns for path in index.rglob("*")}
    monkeypatch.setattr(readers, "load", None)
    assert Knowledge(docs, index=index).ingest().unchanged == 2
    assert {path: path.stat().st_mtime_ns for path in index.rglob("*")} == before


def test_an_edit_that_keeps_size_and_time_is_noticed(docs):
    knowledge, file = Knowledge(docs), docs / "refunds.md"
    knowledge.ingest()
    status = file.stat()
    file.write_text(file.read_text().replace("three", "seven"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    while file.stat().st_ctime_ns == status.st_ctime_ns:  # A file system's clock moves in ticks.
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert knowledge.ingest().updated == ("refunds.md",)


def test_a_bad_file_is_named_and_the_rest_go_in(docs, caplog, parsed):
    (docs / "broken.pdf").write_text("not a pdf")
    (docs / "logo.png").write_bytes(b"\x89PNG")
    for ignored in (".secret.md", "~$lock.docx"):
        (docs / ignored).write_text("refund")
    knowledge = Knowledge(docs)
    assert sources(knowledge, "refund") == ["refunds.md"]
    assert "broken.pdf" in caplog.text
    report = knowledge.ingest()
    assert (list(report.failed), report.skipped, report.unchanged) == (["broken.pdf"], ("logo.png",), 2)
    assert parsed.count("broken.pdf") == 1
    assert list(Knowledge(*docs.glob("*.docx"), docs).ingest().failed) == ["broken.pdf"]


def test_a_missing_or_unsupported_path_is_refused_at_once(docs):
    (docs / "old.doc").write_text("x")
    with pytest.raises(ConfigError, match="no file or folder"):
        Knowledge(docs / "absent")
    with pytest.raises(ConfigError, match=r"\.docx"):
        Knowledge(docs / "old.doc")


def test_the_default_index_is_private_reused_and_not_beside_the_documents(docs, cache, parsed):
    assert sources(Knowledge(docs), "refund") == sources(Knowledge(str(docs)), "refund") == ["refunds.md"]
    [folder] = (cache / "turnrail" / "indexes").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert sorted(os.listdir(docs)) == parsed == ["refunds.md", "warehouse.txt"]


@pytest.mark.parametrize("with_paths", [False, True])
def test_texts_with_no_named_index_stay_with_their_object(docs, with_paths):
    paths = [docs] if with_paths else []
    first = Knowledge(*paths)
    first.add_texts({"note": "A refund for pandas."})
    assert sources(first, "refund") == ["note", "refunds.md"][: 1 + with_paths]
    assert sources(Knowledge(*paths), "pandas") == []


def test_ingesting_some_paths_leaves_the_others_and_added_texts(docs, index, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    (other / "refunds.md").write_text("Refunds abroad.")
    Knowledge(docs, index=index).add_texts({"note": "refund note"})
    knowledge = Knowledge(other, index=index)
    assert sources(knowledge, "refund") == ["note", "other/refunds.md", "refunds.md"]
    with pytest.raises(InputError, match="another source name"):
        knowledge.add_texts({"refunds.md": "x"})


def test_a_moved_folder_is_neither_read_again_nor_doubled(docs, index, tmp_path, parsed):
    Knowledge(docs, index=index).ingest()
    moved = shutil.move(docs, tmp_path / "moved")
    assert sources(Knowledge(moved, index=index), "refund") == ["refunds.md"]
    assert len(parsed) == 2


def test_labels_hold_for_inner_paths_links_and_later_plain_ingests(docs, index):
    (docs / "hr" / "inbox").mkdir(parents=True)
    (docs / "hr" / "inbox" / "pay.md").write_text("Salary bands")
    (docs / "link.md").symlink_to(docs / "hr" / "inbox" / "pay.md")
    labelled = (
        Source(docs / "hr", groups=["hr"], tags=["people"]),
        Source(docs / "hr" / "inbox", untrusted=True),
    )
    Knowledge(docs, *labelled, index=index).ingest()
    (docs / "hr" / "bonus.md").write_text("Salary bonus")
    plain = Knowledge(docs, index=index)
    assert sources(plain, "salary") == []
    hits = {hit.source: (hit.tags, hit.untrusted) for hit in plain.search("salary", groups=["hr"])}
    assert hits["hr/inbox/pay.md"] == (("people",), True) and hits["hr/bonus.md"] == (("people",), False)
    assert len(sources(Knowledge(Source(docs / "hr"), index=index), "salary bonus")) >= 2


def test_new_labels_reach_files_that_are_outside_the_ingested_paths(docs, index):
    (docs / "hr").mkdir()
    (docs / "hr" / "pay.md").write_text("Salary bands")
    (docs / "link.md").symlink_to(docs / "hr" / "pay.md")
    Knowledge(docs, index=index).ingest()
    assert sources(Knowledge(Source(docs / "hr", groups=["hr"]), index=index), "salary") == []


def test_labels_survive_moving_the_folder(docs, index, tmp_path):
    Knowledge(Source(docs, groups=["hr"]), index=index).ingest()
    moved = Knowledge(shutil.move(docs, tmp_path / "moved"), index=index)
    assert (sources(moved, "refund"), sources(moved, "refund", groups=["hr"])) == ([], ["refunds.md"])


@pytest.mark.parametrize("mode", ["hybrid", "embedding"])
async def test_another_process_ingests_and_the_next_search_sees_it(mode, docs, index, elsewhere):
    knowledge = Knowledge(docs, index=index, mode=mode)
    await knowledge.start()
    assert (await knowledge.find(["gift cards"], groups=())).evidence == ()
    (docs / "gifts.md").write_text("Gift cards never expire.")
    assert (
        elsewhere(f"Knowledge(sys.argv[1], index=sys.argv[2], mode={mode!r}).ingest()", docs, index).stderr
        == ""
    )
    assert (await knowledge.find(["gift cards"], groups=())).evidence[0].source == "gifts.md"


def test_a_kill_before_the_commit_leaves_the_previous_index(docs, index, elsewhere):
    Knowledge(docs, index=index).ingest()
    (docs / "refunds.md").write_text("Refunds take seven days.")
    code = (
        "os.replace = lambda *_: os.kill(os.getpid(), 9)\nKnowledge(sys.argv[1], index=sys.argv[2]).ingest()"
    )
    assert elsewhere(code, docs, index).returncode == -signal.SIGKILL
    assert "three" in Knowledge(index=index).search("refund")[0].text
    assert "seven" in Knowledge(docs, index=index).search("refund")[0].text
    assert not any(b"three" in path.read_bytes() for path in index.rglob("*.npy"))


@pytest.mark.parametrize("mode", ["bm25", "hybrid_embedding"])
def test_writers_and_readers_at_once_lose_nothing(mode, index):
    Knowledge(index=index, mode=mode).add_texts({"base": "refund"})

    def work(worker):
        knowledge = Knowledge(index=index, mode=mode)
        for step in range(3):
            knowledge.add_texts({f"{worker}-{step}": f"refund {worker} {step}"})
            assert {"base", f"{worker}-{step}"} <= set(sources(knowledge, "refund", limit=50))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert len(sources(Knowledge(index=index, mode=mode), "refund", limit=50)) == 10


async def test_cancelling_start_stops_the_ingestion(docs, index, monkeypatch):
    reading, release, names, read = threading.Event(), threading.Event(), [], readers.read

    def slow(name, data):
        names.append(name)
        reading.set()
        release.wait(30)
        return read(name, data)

    monkeypatch.setattr(readers, "read", slow)
    knowledge = Knowledge(docs, index=index)
    task = asyncio.create_task(knowledge.start())
    await asyncio.to_thread(reading.wait, 30)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    release.set()
    assert len(knowledge.ingest().added) == 2
    assert names == ["refunds.md", "refunds.md", "warehouse.txt"]


def test_a_manifest_that_lists_no_holds_is_read():
    listed = '{"documents": [["a.md", "d", [[], [], false], "/a.md", "s", "", "seg", 2, 3]]}'
    [document] = Manifest.model_validate_json(listed).documents
    assert (document.segment, document.first, document.size, document.held_for) == ("seg", 2, 3, "")


def test_a_damaged_index_says_what_to_do(docs, index):
    Knowledge(docs, index=index).ingest()
    next(index.rglob("rows.npy")).write_bytes(b"")
    with pytest.raises(StoreError, match="delete it and ingest again"):
        Knowledge(index=index).search("refund")


def test_a_damaged_or_deleted_default_index_is_built_again(docs, cache):
    Knowledge(docs).ingest()
    next(cache.rglob("rows.npy")).write_bytes(b"")
    knowledge = Knowledge(docs)
    assert sources(knowledge, "refund") == ["refunds.md"]
    shutil.rmtree(cache)
    assert sources(knowledge, "refund") == ["refunds.md"]
