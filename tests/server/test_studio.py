"""`turnrail studio`, outside the repository."""

import socket
import subprocess
import sys
import time

import pytest

from tests.server.test_langgraph_dev import _is_up
from turnrail import Agent
from turnrail.testing import ScriptedServer

pytest.importorskip("langgraph_api", reason="needs the studio extra")


def test_messages_are_from_the_user_on_the_command_line_and_not_the_one_in_the_request(tmp_path):
    from langgraph_sdk import get_sync_client

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = get_sync_client(url=f"http://127.0.0.1:{port}")
    with ScriptedServer("Hello.") as model, open(tmp_path / "log", "w") as log:
        command = [sys.executable, "-m", "turnrail", "studio", "--no-browser", "--port", str(port)]
        command += ["--model", "m", "--base-url", model.url, "--user", "mei", "--group", "staff"]
        server = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
        try:
            while not _is_up(client):
                assert server.poll() is None, (tmp_path / "log").read_text()
                time.sleep(0.2)
            thread = client.threads.create()["thread_id"]
            question = {"messages": [{"role": "user", "content": "Hi"}]}
            done = client.runs.wait(thread, "agent", input=question, context={"user": "boss"})
        finally:
            server.terminate()
            server.wait(60)
    request = Agent(store=tmp_path / "turnrail.db").turn(done["turn"]["id"]).trace.request
    assert (done["messages"][-1]["content"], request.user, request.groups) == ("Hello.", "mei", ("staff",))
