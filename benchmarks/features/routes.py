"""Three ways to take the same turn to its end, approving what it asks. Each fails unless it commits."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from langgraph_sdk import get_sync_client
from langgraph_sdk.client import SyncLangGraphClient

from benchmarks.features import agents
from turnrail import Agent, Turn
from turnrail.cli.exits import Exit

BARE = "bare"
_APPROVE = {"resume": {"decisions": [{"type": "approve"}]}}


def _check(outcome: str | None, error: object) -> None:
    if outcome != "committed":
        raise SystemExit(f"A turn ended {outcome}: {error}")


def by_api(agent: Agent, text: str, session: str | None = None) -> Turn:
    turn = agent.run(text, session=session)
    if turn.pending:
        turn = agent.resume(turn.id, {turn.pending[0].id: "approve"})
    _check(turn.outcome, turn.error)
    return turn


def command(*words: object) -> str:
    done = subprocess.run(
        [sys.executable, "-m", "turnrail", *map(str, words)], capture_output=True, text=True
    )
    if done.returncode not in (Exit.OK, Exit.PAUSED):
        raise SystemExit(f"`turnrail {words[0]}` failed: {done.stderr}")
    return done.stdout


def by_command(agent: str, text: str, session: str | None = None) -> None:
    flags = ["--agent", f"{agents.__name__}:{agent}", "--json"]
    turn = json.loads(command("ask", text, *flags, *(["--session", session] if session else [])))
    if turn["pending"]:
        turn = json.loads(command("approve", turn["pending"][0]["id"], *flags))
    _check(turn["outcome"], turn["error"])


def message(text: str) -> dict:
    return {"messages": [{"role": "user", "content": text}]}


def by_server(client: SyncLangGraphClient, graph: str, text: str, thread: str) -> dict:
    values = client.runs.wait(thread, graph, input=message(text))
    if "__interrupt__" in values:
        values = client.runs.wait(thread, graph, command=_APPROVE)
    if graph != BARE:
        _check(values["turn"]["outcome"], values["turn"]["error"])
    return values


@contextmanager
def langgraph_dev(names: Iterable[str]) -> Iterator[SyncLangGraphClient]:
    """The server that `turnrail studio` starts, with these graphs and the bare one."""
    graphs = {name: f"{__package__}.graphs:{name}" for name in (BARE, *names)}
    Path("graphs.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--config", "graphs.json", "--port", str(port), "--no-browser", "--no-reload"]
    words, log = [sys.executable, "-m", "langgraph_cli", "dev", *options], Path("server.log")
    with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output) as server:
        try:
            client = get_sync_client(url=f"http://127.0.0.1:{port}")
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    client.assistants.search()
                    break
                time.sleep(0.2)
            else:
                raise SystemExit(f"The server did not start:\n{log.read_text()[-2000:]}")
            yield client
        finally:
            server.terminate()
