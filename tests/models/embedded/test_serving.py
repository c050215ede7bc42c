import asyncio
import json
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.models.embedded.tiny import CHAT_WITH_TOOLS
from tests.tools.rig import alive, eventually
from turnrail import Agent, ConfigError, ModelUnavailable, tool
from turnrail.core.messages import Message, ModelRequest, Prompt
from turnrail.models.embedded import EmbeddedModel
from turnrail.models.embedded.weights import Weights

HELLO = ModelRequest(Prompt(messages=(Message(role="user", text="Hi 你好"),)))


@tool(effect="read_only")
def ping() -> str:
    """Ping."""
    return "pong"


def get(url, path, **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


async def test_it_serves_silently_on_loopback_behind_a_key_and_counts_exactly(tiny_gguf, capfd):
    model = EmbeddedModel(tiny_gguf())
    await asyncio.gather(model.start(), model.start())
    server = model.server
    url, key = server.url, server.key
    reply = await model.complete(HELLO)
    assert reply.text == "Hello." and await model.count_tokens(HELLO) == reply.usage.input_tokens
    known = model.capabilities
    assert (known.native_tools, known.can_judge, known.remote, known.context_window) == (
        False,
        False,
        False,
        4096,
    )
    assert url.startswith("http://127.0.0.1:") and key in model.secrets
    assert get(url, "/props").status == 401
    allowed = get(url, "/props", Authorization=f"Bearer {key}", Origin="http://page.example")
    assert allowed.status == 200 and not allowed.getheader("Access-Control-Allow-Origin")
    assert get(url, "/", Authorization=f"Bearer {key}").status == 404
    await model.stop()
    assert not server.alive and capfd.readouterr() == ("", "")


async def test_a_dead_server_is_started_again_with_a_new_key(tiny_gguf):
    model = EmbeddedModel(tiny_gguf())
    await model.start()
    first = model.server
    first.stop()
    assert (await model.complete(HELLO)).text == "Hello." and model.server.key != first.key
    await model.stop()


async def test_native_tools_are_read_from_the_chat_template(tiny_gguf):
    model = EmbeddedModel(tiny_gguf(template=CHAT_WITH_TOOLS))
    await model.start()
    offered = ModelRequest(HELLO.prompt, tools=[ping.spec])
    assert model.capabilities.native_tools
    assert await model.count_tokens(offered) > await model.count_tokens(HELLO)
    await model.stop()


@pytest.mark.parametrize(("call_chance", "calls"), [(0.8, []), (0.99, ["ping"])])
def test_an_eager_model_calls_only_when_sure_and_never_repeats(
    tiny_gguf, tmp_path, monkeypatch, call_chance, calls
):
    monkeypatch.setattr(Weights, "known", {"call_confidence": 0.95})
    with Agent(f"local:{tiny_gguf(call_chance=call_chance)}", tools=[ping], store=tmp_path / "a.db") as agent:
        turn = agent.run("Hi there!")
    assert (turn.answer, [call.tool for call in turn.calls]) == ("Hello.", calls)


def test_a_reply_that_is_cut_off_is_extended_where_it_stopped(tiny_gguf, tmp_path):
    with Agent(EmbeddedModel(tiny_gguf(), max_tokens=1), store=tmp_path / "a.db") as agent:
        turn = agent.run("Hi")
    assert turn.answer == "Hello." and turn.path.count("generate_or_tool") == 2


def test_the_server_ends_with_a_parent_that_is_killed(tiny_gguf):
    script = (
        "import pathlib, sys; from turnrail.models.embedded.processes import Server\n"
        "server = Server(pathlib.Path(sys.argv[1]), 256); server.wait_until_ready()\n"
        "print(server._process.pid, flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", script, tiny_gguf()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        pid = int(parent.stdout.readline())
        assert alive(pid)
        parent.kill()
    eventually(lambda: not alive(pid))


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: json.dumps({}).encode(), lambda whole: whole[:-999]]
)
async def test_a_file_that_is_no_whole_model_is_named_in_one_line(tiny_gguf, damage, capfd):
    path = tiny_gguf()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelUnavailable, match=r"could not load .*tiny\.gguf") as caught:
        await EmbeddedModel(path).start()
    assert "\n" not in str(caught.value) and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["missing.gguf", "models/missing.gguf", "./a/b", "smollm"])
def test_a_name_that_is_neither_a_file_nor_a_hub_id_is_refused(name):
    with pytest.raises(ConfigError, match="no model at"):
        EmbeddedModel(name)


async def test_bad_options_are_refused(tiny_gguf, monkeypatch):
    with pytest.raises(ConfigError, match="context_window"):
        EmbeddedModel(context_window=0)
    monkeypatch.setenv("TURNRAIL_THREADS", "many")
    with pytest.raises(ConfigError, match="TURNRAIL_THREADS"):
        await EmbeddedModel(tiny_gguf()).start()


def test_the_default_is_missing_until_downloaded_and_making_it_imports_nothing_heavy():
    script = (
        "import sys; from turnrail.models.embedded import EmbeddedModel\n"
        "model = EmbeddedModel(); print(model.missing(), model.capabilities.can_judge)\n"
        "print({'numpy', 'xllamacpp', 'huggingface_hub', 'openai', 'aiohttp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "weights False\nset()\n"
