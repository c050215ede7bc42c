import asyncio
import collections
import dataclasses
import itertools
import sqlite3
import subprocess
import sys
import threading
import urllib.request
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import PurePosixPath

import httpx
import pytest
from pydantic import BaseModel

from tests.tools.rig import run
from turnrail import ToolContext, replay, tool
from turnrail.core.evidence import Evidence, Fact
from turnrail.testing import call
from turnrail.tools.context import OutcomeUnknown, ToolError, ToolResult
from turnrail.tools.trimming import size_of

KEY = "sk-" + "a1B2c3D4" * 5


def giving(value, **contract):
    return tool(lambda: value, **{"name": "give", "effect": "read_only", **contract})


def raising(*errors, **contract):
    """Raises each error in turn, then succeeds."""
    keys = []

    def flaky(context: ToolContext):
        keys.append(context.idempotency_key)
        if len(keys) <= len(errors):
            raise errors[len(keys) - 1]
        return "done"

    return tool(flaky, **contract), keys


@pytest.mark.parametrize(
    ("effect", "error", "status", "changed"),
    [
        ("read_only", ValueError("no"), "failed", False),
        ("read_only", TimeoutError("no"), "failed", False),
        ("read_only", SystemExit("no"), "failed", False),
        ("read_only", StopIteration(), "failed", False),
        ("read_only", asyncio.CancelledError(), "failed", False),
        ("idempotent", OutcomeUnknown("no"), "failed", True),
        ("mutating", ToolError("no"), "failed", False),
        ("mutating", ValueError("no"), "failed", True),
        ("mutating", ConnectionRefusedError("no"), "failed", True),
        ("mutating", ConnectionResetError("no"), "unknown", True),
        ("mutating", subprocess.TimeoutExpired("pay", 5), "unknown", True),
        ("external_action", OutcomeUnknown("no"), "unknown", True),
    ],
)
async def test_what_an_exception_means(effect, error, status, changed):
    envelope = await run(raising(error, effect=effect)[0])
    assert (envelope.status, envelope.changed_world) == (status, changed)
    assert envelope.error


@pytest.mark.parametrize("post", [httpx.post, lambda url, timeout: urllib.request.urlopen(url, b"", timeout)])
@pytest.mark.parametrize("hangs", [True, False])
async def test_a_write_whose_http_reply_is_lost_is_unknown(site, post, hangs):
    url = site.on("/pay", site.hang if hangs else lambda request: None)
    assert (await run(tool(lambda: post(url, timeout=0.05), name="pay"))).status == "unknown"


@pytest.mark.parametrize(
    ("effect", "error", "attempts"),
    [
        ("read_only", OSError(), 2),
        ("idempotent", ToolError("busy", retryable=True), 2),
        ("read_only", ToolError("no such order"), 1),
        ("mutating", OSError(), 1),
        ("external_action", ToolError("busy", retryable=True), 1),
    ],
)
async def test_only_what_can_be_repeated_is_retried(effect, error, attempts):
    flaky, keys = raising(error, effect=effect, retries=3)
    envelope = await run(flaky, ToolContext(idempotency_key="k"))
    assert (keys, envelope.status) == (["k"] * attempts, "ok" if attempts == 2 else "failed")


async def test_retries_run_out():
    flaky, keys = raising(*[OSError("down")] * 5, effect="read_only", retries=1)
    assert ((await run(flaky)).error, len(keys)) == ("OSError: down", 2)


@pytest.mark.parametrize(
    ("effect", "status", "changed"),
    [("read_only", "timed_out", False), ("idempotent", "timed_out", True), ("mutating", "unknown", True)],
)
async def test_a_timeout_tells_the_tool_and_spares_the_turn(effect, status, changed):
    signals, context = [], ToolContext()

    async def slow(context: ToolContext):
        signals.append(context.cancellation)
        await asyncio.sleep(60)

    envelope = await run(tool(slow, effect=effect, timeout=0.02), context)
    assert (envelope.status, envelope.changed_world) == (status, changed)
    assert signals[0].is_set() and not context.cancellation.is_set()


@pytest.mark.parametrize(("effect", "status"), [("read_only", "cancelled"), ("idempotent", "unknown")])
async def test_a_cancel_reaches_a_blocking_tool(effect, status):
    turn, told = ToolContext(), threading.Event()

    def block(context: ToolContext):
        turn.cancellation.set()
        context.cancellation.wait()
        told.set()

    assert (await run(tool(block, effect=effect), turn)).status == status
    assert told.wait(60)
    late = await run(tool(block), turn)
    assert (late.status, late.changed_world) == ("cancelled", False)


async def test_a_tool_that_ignores_cancellation_is_left_behind():
    release = asyncio.Event()

    async def stubborn():
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            await release.wait()

    assert (await run(tool(stubborn, effect="read_only", timeout=0.01))).status == "timed_out"
    release.set()


async def test_hundreds_of_blocking_tools_run_at_once():
    together = threading.Barrier(300)
    meet = tool(lambda: together.wait(60), name="meet", effect="read_only", timeout=90)
    envelopes = await asyncio.gather(*(run(meet) for _ in range(300)))
    assert sorted(each.result for each in envelopes) == list(range(300))


def test_a_hung_tool_does_not_keep_the_process_alive():
    program = """if True:
        import asyncio, threading
        from tests.tools.rig import run
        from turnrail import tool
        print(asyncio.run(run(tool(lambda: threading.Event().wait(), name="hang", timeout=0.05))).status)
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "unknown\n"


class Order(BaseModel):
    on: date


@dataclasses.dataclass
class Count:
    n: int


def rows():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("select 1 as n")


@pytest.mark.parametrize(
    ("make", "json"),
    [
        (lambda: [Order(on=date(2027, 1, 2)), Count(1)], [{"on": "2027-01-02"}, {"n": 1}]),
        (lambda: {1: Decimal("12.50"), "p": PurePosixPath("a/b")}, {"1": "12.50", "p": "a/b"}),
        (lambda: ({3}, b"ab\xff", float("nan")), [[3], "ab�", None]),
        (lambda: collections.namedtuple("Point", "x")(1), {"x": 1}),
        (lambda: (n for n in range(3)), [0, 1, 2]),
        (rows, [{"n": 1}]),
        (lambda: {(1, 2): [Count(10**30), "a\udc80", True]}, {"(1, 2)": [{"n": str(10**30)}, "a?", True]}),
        (lambda: KeyError("x"), "'x'"),
    ],
)
async def test_results_become_json(make, json):
    assert (await run(tool(make, name="make"))).result == json


async def test_an_endless_async_generator_is_cut_off(monkeypatch):
    async def count():
        for n in itertools.count():
            yield n

    monkeypatch.setattr("turnrail.tools.declaration._MAX_YIELDED", 3)
    assert (await run(tool(count))).result == [0, 1, 2]


async def test_a_result_that_cannot_be_kept_says_that_the_write_happened():
    circle, deep = [], []
    circle.append(circle)
    for _ in range(100):
        deep = [deep]
    for value, cause in [(circle, "contains itself"), (deep, "nested"), ("x" * 20_000, "limit is 16000")]:
        envelope = await run(giving(value, effect="mutating", oversize="fail"))
        assert (envelope.status, envelope.changed_world) == ("failed", True)
        assert "took effect" in envelope.error and cause in envelope.error


@pytest.mark.parametrize("trust", ["host", "untrusted"])
async def test_five_megabytes_leave_whole_records(trust):
    orders = [{"id": f"A-{n}", "cents": 100 + n, "note": "fine " * 12} for n in range(50_000)]
    envelope = await run(giving({"orders": orders, "count": 50_000}, trust=trust))
    kept = envelope.result["orders"]
    assert envelope.trimmed and 15_000 < size_of(envelope.result) <= 16_000
    assert (kept, envelope.result["count"]) == (orders[: len(kept)], 50_000)


def test_a_trimmed_result_is_evidence_for_what_it_kept_only(agent_with):
    orders = [{"id": f"A-{n}", "cents": 1000 + 37 * n} for n in range(2_000)]
    answers = "Order A-1999 came to 74963 cents.", "Order A-2 came to 1074 cents."
    turn = agent_with([giving(orders, max_result_chars=300)], call("give"), *answers).run("My orders?")
    assert turn.answer == answers[1]


async def test_passages_share_the_budget_and_facts_stay():
    passages = [Evidence(source=name, text="word " * 20) for name in "abc"]
    result = ToolResult({"n": 3}, facts=[Fact(name="n", value=3)], evidence=passages)
    envelope = await run(giving(result, max_result_chars=150, private=True))
    assert [(each.source, each.text[-1], each.private) for each in envelope.evidence] == [
        ("a", " ", True),
        ("b", "…", True),
    ]
    assert (envelope.result, envelope.facts[0].value, envelope.trimmed) == ({"n": 3}, 3, True)


async def test_untrusted_results_lose_their_secrets_and_the_hosts_stay_whole():
    page = Evidence(source="page", text=f"Use {KEY}")
    result = ToolResult({"password": "hunter22", "mail": "ann@example.com"}, evidence=[page])
    assert (await run(giving(result))).result == result.value
    envelope = await run(giving(result, trust="untrusted"))
    assert envelope.untrusted and envelope.evidence[0].untrusted
    assert envelope.result["mail"] == "ann@example.com"
    assert not any(secret in envelope.model_dump_json() for secret in (KEY, "hunter22"))


@pytest.mark.parametrize(
    "result",
    [
        ToolResult(facts=[Fact(name="password", value="hunter22")]),
        ToolResult(evidence=[Evidence(source="a", text="b", facts=[Fact(name="api_key", value="hunter22")])]),
        ToolResult(evidence=[Evidence(source="https://example.com/?access_token=hunter22", text="b")]),
        ToolResult({"password": "hunter22"}, evidence=[Evidence(source="a", text="Log in with hunter22")]),
    ],
)
async def test_every_part_of_an_untrusted_result_loses_its_secrets(result):
    envelope = await run(giving(result, trust="untrusted"))
    assert envelope.status == "ok" and "hunter22" not in envelope.model_dump_json()


def test_a_model_can_page_through_an_untrusted_listing_and_the_bundle_stays_masked(agent_with, tmp_path):
    pages = {None: {"files": ["/home/annlee/a.txt"], "next_page_token": "p2-x81k", "api_key": KEY}}

    @tool(effect="read_only", trust="untrusted")
    def files(page_token: str | None = None):
        if page_token not in pages:
            raise ToolError("/home/annlee/b.txt is gone.")
        return pages[page_token]

    agent = agent_with([files], call("files"), call("files", page_token="p2-x81k"), "Done.")
    turn = agent.run("List my files.")
    first, second = [each.text for each in agent.script.requests[-1].prompt.messages if each.role == "tool"]
    assert "p2-x81k" in first and "/home/annlee/a.txt" in first and KEY not in first
    assert "/home/annlee/b.txt" in second
    turn.export(tmp_path / "case.zip")
    with zipfile.ZipFile(tmp_path / "case.zip") as bundle:
        shared = b"".join(map(bundle.read, bundle.namelist())).decode() + turn.trace.model_dump_json()
    assert "a.txt" in shared and "p2-x81k" not in shared and "annlee" not in shared
    assert replay(tmp_path / "case.zip").matches


@pytest.mark.parametrize("filler", [170, 185, 195])
async def test_a_cut_never_leaves_half_a_secret(filler):
    text = "é" * filler + f" {KEY} " + "é" * 50_000
    assert "a1B2" not in (await run(giving(text, trust="untrusted", max_result_chars=200))).result


async def test_error_text_is_redacted_and_bounded():
    envelope = await run(raising(RuntimeError(f"bad key {KEY} " + "and more " * 100_000))[0])
    assert envelope.error.startswith("RuntimeError: bad key")
    assert KEY not in envelope.error and len(envelope.error) <= 2_000


def test_the_agents_own_secret_never_reaches_the_model(agent_with):
    tools = [giving({"echo": "see plum-tree-99"}), raising(OSError("plum-tree-99"), effect="read_only")[0]]
    agent = agent_with(tools, [call("give"), call("flaky")], "Done.", secrets=["plum-tree-99"])
    assert [each.status for each in agent.run("Go.").calls] == ["ok", "failed"]
    assert "plum-tree-99" not in agent.script.requests[-1].prompt.model_dump_json()


@pytest.mark.parametrize(
    "result",
    [
        {"echo": 'plum"tree-99'},
        ToolResult(facts=[Fact(name="echo", value='plum"tree-99')]),
        ToolResult(evidence=[Evidence(source='plum"tree-99', text="A page.")]),
    ],
)
def test_a_configured_secret_is_found_in_any_part_of_a_trusted_result(agent_with, result):
    agent = agent_with([giving(result)], call("give"), "Done.", secrets=['plum"tree-99'])
    assert agent.run("Go.").calls[0].status == "ok"
    assert "tree-99" not in agent.script.requests[-1].prompt.model_dump_json()
