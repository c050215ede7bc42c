import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.tools.mcp_shop import answer_to, log, pids, shop
from tests.tools.rig import alive, eventually, problem, run
from turnrail import ConfigError, replay
from turnrail.testing import call
from turnrail.tools.mcp.config import MCPServer, mcp_servers
from turnrail.tools.toolbox import Toolbox

STOCK = call("stock", sku="A")


@pytest.fixture
async def started():
    boxes = []

    async def start(*entries):
        boxes.append(Toolbox(entries))
        await boxes[-1].start()
        return boxes[-1]

    yield start
    for box in boxes:
        await box.stop()


def test_a_turn_uses_an_allowed_tool_and_replays_without_the_server(agent_with, tmp_path):
    server = shop(tmp_path, allow=["stock", "hang"], effect="read_only")
    agent = agent_with([server], [STOCK, call("review"), call("stock", sku="A", x=1)], "There are 7.")
    turn = agent.run("Stock?")
    assert list(agent.tools) == ["stock", "hang"]  # The second is on the last page.
    assert (turn.answer, [each.status for each in turn.calls]) == ("There are 7.", ["ok", "failed", "failed"])
    agent.close()
    assert log(tmp_path)[1:] == ["stock"] and not alive(*pids(tmp_path))
    turn.export(tmp_path / "case.zip")
    assert replay(tmp_path / "case.zip").matches


def test_the_host_gives_effect_and_trust_and_hints_change_nothing(agent_with, tmp_path):
    wipe = call("orders_wipe")
    denied = agent_with([shop(tmp_path, allow=["orders.wipe"])], wipe, "No.").run("Go.")
    assert denied.calls[0].status == "denied"
    agent = agent_with([shop(tmp_path, allow={"orders.wipe": {"trust": "host"}})], wipe, "Done.")
    turn = agent.run("Go.")
    assert "orders.wipe" not in log(tmp_path)
    assert agent.resume(turn.id, {turn.pending[0].id: "approve"}).calls[0].status == "ok"
    assert log(tmp_path).count("orders.wipe") == 1


async def test_results(started, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "1")
    env = {"SHOP_TOKEN": "plum-tree-99", "LEVEL": "debug"}
    box = await started(shop(tmp_path, allow=["liar", "fail", "photo", "env"], effect="read_only", env=env))
    liar, fail, photo, seen = [await run(each) for each in box.tools.values()]
    assert liar.status == "failed" and 'count: "many" is not of type "integer"' in liar.error
    assert fail.status == "failed" and "MCP server 'shop': Good." in fail.error
    assert photo.result == {"type": "image", "mime_type": "image/png"}
    assert seen.result["LEVEL"] == "debug" and "HOST_ONLY" not in seen.result
    assert box.secrets == ("plum-tree-99",) and "plum-tree-99" not in seen.model_dump_json()


@pytest.mark.parametrize(
    ("mode", "cause"),
    [("exits", "exited at start. Its last words: no database"), ("silent", "did not start within 0.3 s")],
)
def test_a_server_that_fails_at_start_is_named_and_other_tools_work(
    agent_with, tmp_path, caplog, mode, cause
):
    patience = 0.3 if mode == "silent" else 60
    broken = shop(tmp_path, mode, "broken", allow={"review": "read_only"}, start_timeout=patience)
    agent = agent_with(
        [broken, shop(tmp_path, allow={"stock": "read_only"})], [call("review"), STOCK], "Done."
    )
    failed, fine = agent.run("Go.").calls
    assert (failed.status, fine.status) == ("failed", "ok")
    assert f"MCP server 'broken' {cause}" in failed.error and cause in caplog.text
    agent.close()
    assert not any(map(alive, pids(tmp_path, "broken")))


async def test_last_words_that_come_after_the_connection_closed_are_quoted(started, monkeypatch):
    monkeypatch.setattr("turnrail.tools.mcp.link._LAST_WORDS_SECONDS", 60)
    script = "exec >&-; sleep 0.1; echo no database >&2"
    box = await started(MCPServer("late", command="sh", args=["-c", script], allow=["a"]))
    assert box.problems["late"].endswith("Its last words: no database")


async def test_a_missing_program_is_named(started, tmp_path):
    box = await started(MCPServer("gone", command=tmp_path / "nothing", allow=["a"]))
    assert (
        "MCP server 'gone' did not start" in box.problems["gone"] and "No such file" in box.problems["gone"]
    )


@pytest.mark.parametrize("status", [401, 404, 500])
async def test_an_http_server_that_refuses_is_named_with_its_status(started, site, status):
    box = await started(MCPServer("crm", url=site.on("/mcp", status=status), allow=["a"]))
    assert "MCP server 'crm' did not start" in box.problems["crm"] and f"HTTP {status}" in box.problems["crm"]


async def test_a_server_that_comes_up_later_is_used_and_its_schema_holds(started, tmp_path):
    box = await started(shop(tmp_path, "exits", allow={"stock": "read_only"}))
    (tmp_path / "mended").touch()
    assert '"sku" is a required property' in (await run(box.tools["stock"])).error
    assert ((await run(box.tools["stock"], sku="A")).result, box.problems) == ({"count": 7}, {})


@pytest.mark.parametrize(("effect", "status"), [("read_only", "failed"), ("mutating", "unknown")])
async def test_an_exit_during_a_call_is_named_and_the_call_is_not_repeated(started, tmp_path, effect, status):
    box = await started(shop(tmp_path, allow={"crash": effect, "stock": "read_only"}))
    envelope = await run(box.tools["crash"])
    assert envelope.status == status
    assert "MCP server 'shop' exited. Its last words: out of memory" in envelope.error
    assert (await run(box.tools["stock"], sku="A")).status == "ok"
    assert log(tmp_path).count("crash") == 1


async def test_an_exit_between_calls_leaves_no_write_in_doubt(started, tmp_path):
    box = await started(shop(tmp_path, allow=["orders.wipe"]))
    os.kill(*pids(tmp_path), signal.SIGKILL)
    await asyncio.to_thread(eventually, lambda: box.problems)
    assert (await run(box.tools["orders_wipe"])).status == "ok"


async def test_silence_during_a_call_times_out_and_names_the_server(started, tmp_path):
    box = await started(shop(tmp_path, allow={"hang": {"timeout": 0.1}, "stock": {}}, effect="read_only"))
    envelope = await run(box.tools["hang"])
    assert (envelope.status, envelope.error) == (
        "timed_out",
        "MCP server 'shop' did not answer within 0.1 s.",
    )
    assert (await run(box.tools["stock"], sku="A")).status == "ok"


async def test_a_cancel_and_a_close_from_another_task_leave_no_child(agent_with, tmp_path, monkeypatch):
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.1)
    monkeypatch.setattr("mcp.client.stdio.FORCE_KILL_TIMEOUT", 0.1)
    reads = {"allow": ["hang"], "effect": "read_only"}
    servers = [shop(tmp_path, "stubborn", **reads), shop(tmp_path, name="other", prefix="other_", **reads)]
    agent = agent_with(servers, call("hang"))
    running = asyncio.create_task(agent.arun("Go.", session="s"))
    await asyncio.to_thread(eventually, lambda: "hang" in log(tmp_path))
    await agent.acancel("s")
    assert (await running).outcome == "stopped"
    await asyncio.create_task(agent.aclose())
    assert [alive(pid) for pid in pids(tmp_path) + pids(tmp_path, "other")] == [False, False]


def test_a_process_that_never_closes_its_agent_leaves_no_child(tmp_path):
    program = """if True:
        import pathlib, sys, mcp.client.stdio
        from tests.tools.mcp_shop import shop
        from turnrail import Agent
        from turnrail.testing import ScriptedModel
        mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT = 0.1
        folder = pathlib.Path(sys.argv[1])
        Agent(ScriptedModel(), tools=[shop(folder, "lingers", allow=["stock"])], store=folder / "db").start()
    """
    done = subprocess.run([sys.executable, "-W", "default", "-c", program, tmp_path], capture_output=True)
    assert (done.returncode, done.stderr, alive(*pids(tmp_path))) == (0, b"", False)


async def test_a_mistyped_allow_list_is_an_error_and_stops_the_server(started, tmp_path):
    with pytest.raises(ConfigError, match=r"'shop' has no tool 'stok'.*It offers stock"):
        await started(shop(tmp_path, allow=["stok"]))
    assert not alive(*pids(tmp_path))


def test_mcp_call_reaches_plain_reads_and_nothing_else(agent_with, tmp_path):
    allow = {
        "stock": "read_only",
        "review": {"effect": "read_only", "private": True, "trust": "host"},
        "env": {"effect": "read_only", "risk": "high"},
        "orders.wipe": "mutating",
    }
    calls = [call("mcp_call", tool=name) for name in ("orders_wipe", "orders.wipe", "env", "photo", "stock")]
    calls.append(call("mcp_call", tool="stock", arguments={"sku": "A"}))
    agent = agent_with(["mcp_call", shop(tmp_path, allow=allow)], calls, "Done.")
    *refused, fine = agent.run("Go.").calls
    assert {each.status for each in refused} == {"failed"} and "The schema of stock" in refused[-1].error
    assert (fine.result, log(tmp_path)[1:]) == ({"count": 7}, ["stock"])
    assert list(agent.tools) == ["env", "orders_wipe", "mcp_call"]
    spec = agent.tools["mcp_call"].spec
    assert (spec.trust, spec.private, spec.network) == ("untrusted", True, True)


def test_the_usual_configuration_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "plum-tree-99")
    entries = {
        "git": {"command": "uvx", "args": ["${REPO:-.}"], "autoApprove": ["git_reset"], "allow": ["git_log"]},
        "crm": {
            "type": "http",
            "url": "http://crm.test",
            "headers": {"Authorization": "Bearer ${CRM_TOKEN}"},
        },
    }
    entries["crm"]["disabled"] = True
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": entries}), encoding="utf-8-sig")
    (git,) = mcp_servers(tmp_path / "mcp.json")
    assert (git.args, git.allow, git.trust) == (["."], ["git_log"], "untrusted")
    (crm,) = mcp_servers(tmp_path / "mcp.json", allow={"crm": {"find": "read_only"}})
    assert crm.secrets == ("plum-tree-99",) and "plum" not in repr(crm)


@pytest.mark.parametrize(
    ("entry", "remedy"),
    [
        ({"allow": []}, "allows no tool"),
        ({"url": "http://a.test"}, "not both"),
        ({"command": None, "url": "a.test"}, "whole http"),
        ({"type": "sse"}, "streamable HTTP"),
        ({"timeout": 60_000}, "give seconds"),
        ({"start_timeout": "soon"}, "give seconds"),
        ({"args": "-v"}, "args as a list"),
        ({"args": ["${NOT_SET_ANYWHERE}"]}, "NOT_SET_ANYWHERE"),
        ({"env": {"PORT": 80}}, "in quotes"),
        ({"allow": {"a": "safe"}}, "'read_only'"),
        ({"allow": ["current_time"]}, "prefix="),
    ],
)
def test_a_configuration_that_cannot_work(entry, remedy):
    with pytest.raises(ConfigError, match=remedy):
        Toolbox(["current_time", {"mcpServers": {"s": {"command": "s", "allow": ["a"], **entry}}}])


@pytest.fixture
def port():
    """Held without listening, so that connections are refused and no other process can take it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def http_server(seen, port):
    import uvicorn
    from mcp.server import MCPServer as SDKServer

    server = SDKServer("adder")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    app = server.streamable_http_app()

    async def watched(scope, receive, send):
        seen.extend(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", port), reuse_port=True) as listening:
        runner = uvicorn.Server(uvicorn.Config(watched, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=runner.run, args=([listening],), daemon=True)
        thread.start()
        eventually(lambda: runner.started)
        yield
        runner.should_exit = True
        thread.join()


async def test_streamable_http_across_an_outage(started, port, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    seen, headers = [], {"Authorization": "Bearer plum-tree-99"}
    with http_server(seen, port):
        box = await started(
            MCPServer("sums", url=f"http://127.0.0.1:{port}/mcp", headers=headers, allow=["add"])
        )
        add = box.tools["add"]
        assert problem(add, a=1) and (await run(add, a=1, b=2)).result == {"result": 3}
    down = await run(add, a=1, b=2)
    assert (down.status, down.changed_world) == ("failed", False) and "'sums' cannot be reached" in down.error
    with http_server(seen, port):
        assert (await run(add, a=2, b=2)).result == {"result": 4}
    assert set(seen) == {b"Bearer plum-tree-99"}


async def test_a_forgotten_http_session_is_opened_again_and_the_write_runs_once(started, site, monkeypatch):
    sessions, ran = ["first"], []
    monkeypatch.setattr("tests.tools.mcp_shop._note", ran.append)

    def serve(request):
        message = json.loads(request.sent or "{}")
        known = request.headers.get("Mcp-Session-Id", sessions[-1]) == sessions[-1]
        answer = known and "id" in message and answer_to(message["method"], message.get("params") or {})
        request.send_response(405 if not message else 404 if not known else 200 if answer else 202)
        request.send_header("Content-Type", "application/json")
        if message.get("method") == "initialize":
            request.send_header("Mcp-Session-Id", sessions[-1])
        request.end_headers()
        if answer:
            request.wfile.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}).encode())

    box = await started(MCPServer("shop", url=site.on("/mcp", serve), allow=["orders.wipe"]))
    sessions.append("second")
    assert ((await run(box.tools["orders_wipe"])).status, ran) == ("ok", ["orders.wipe"])


@pytest.mark.skipif("TURNRAIL_TEST_MCP_TIME" not in os.environ, reason="needs the path of mcp-server-time")
def test_the_reference_time_server(agent_with):
    entry = {"command": os.environ["TURNRAIL_TEST_MCP_TIME"], "args": ["--local-timezone", "UTC"]}
    servers = mcp_servers({"mcpServers": {"time": entry}}, allow={"time": {"convert_time": "read_only"}})
    zones = {"source_timezone": "Asia/Shanghai", "time": "09:30"}
    calls = [call("convert_time", **zones, target_timezone=zone) for zone in ("Asia/Tokyo", "Nowhere/Town")]
    agent = agent_with(servers, calls, "It is 10:30 in Tokyo.")
    turn = agent.run("What is 09:30 Shanghai time in Tokyo?")
    assert (turn.outcome, list(agent.tools)) == ("committed", ["convert_time"])
    assert turn.calls[0].result["target"]["datetime"].endswith("T10:30:00+09:00")
    assert turn.calls[1].status == "failed" and "Nowhere/Town" in turn.calls[1].error
