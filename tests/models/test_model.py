import asyncio
import socket
import subprocess
import sys

import pytest

from tests.models.overflows import error
from tests.models.shop import request
from turnrail import Model
from turnrail.core.errors import ConfigError, Fault, ModelUnavailable
from turnrail.models.address import Address
from turnrail.models.resolve import resolve_model
from turnrail.testing import Raw, ScriptedModel, chunk, sse

KEY = "sk-test-4f9a8b7c6d5e4f3a2b1c"


async def test_options_reach_the_server_and_usage_comes_back(serve):
    server = serve("Hello there.", api_key=KEY)
    model = server.model(temperature=0, max_tokens=99, extra_body={"seed": 7}, headers={"X-Team": "tea"})
    await model.start()
    reply = await model.complete(request(system="Be brief."))
    [body] = server.requests
    assert (body["temperature"], body["max_tokens"], body["seed"]) == (0, 99, 7)
    assert body["messages"] == model.wire_messages(request(system="Be brief."))
    assert server.headers[0]["x-team"] == "tea"
    assert (reply.text, reply.usage.output_tokens, reply.usage.model_calls) == ("Hello there.", 3, 1)
    assert model.secrets == (KEY,)
    assert not model.capabilities.remote


@pytest.mark.parametrize(
    "models", [Raw("No", 404), Raw("No", 501), Raw("<html>"), Raw("Missing scopes", 401)]
)
async def test_a_server_that_lists_no_models_is_reachable(serve, models):
    model = serve("Hi.", models=models).model()
    await model.start()
    assert (await model.complete(request())).text == "Hi."


@pytest.mark.parametrize(("given", "window"), [(None, 8192), (2048, 2048)])
async def test_the_listed_window_is_used_unless_one_is_given(serve, given, window):
    model = serve(models=Raw({"data": [{"id": "scripted", "max_model_len": 8192}]})).model(
        context_window=given
    )
    await model.start()
    assert model.capabilities.context_window == window


async def unavailable(model):
    with pytest.raises(ModelUnavailable) as raised:
        await model.start()
    assert "\n" not in str(raised.value)
    return str(raised.value)


async def test_a_wrong_key_is_named_and_not_repeated(serve):
    message = await unavailable(serve(models=error(f"Incorrect key:\n{KEY}", 401)).model(api_key=KEY))
    assert "api_key" in message
    assert KEY not in message


async def test_a_url_without_its_version_is_corrected_in_the_message(serve):
    server = serve()
    assert server.url in await unavailable(server.model(base_url=server.url.removesuffix("/v1")))


async def test_a_port_where_nothing_listens_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        assert url in await unavailable(Model("m", base_url=url))


async def test_with_no_endpoint_named_nothing_is_sent(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    model = Model("gpt-4.1", api_key=KEY)
    assert model.missing() == "endpoint"
    assert "base_url" in await unavailable(model)


@pytest.mark.parametrize("options", [{}, {"api_version": "2024-10-21"}, {"api_key": "own-key"}])
async def test_what_the_environment_holds_for_openai_goes_nowhere_else(serve, monkeypatch, options):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "AZURE_OPENAI_API_KEY",
        "AZURE_OPENAI_AD_TOKEN",
    ):
        monkeypatch.setenv(name, KEY)
    server = serve("Hi.")
    await server.model(**options).complete(request())
    assert KEY not in str(server.headers)


async def test_the_environments_key_goes_with_the_environments_url(serve, monkeypatch):
    server = serve("Hi.", api_key=KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert (await Model("m").complete(request())).text == "Hi."
    assert Address.parse("https://api.openai.com/v1", None, None, {}).key == KEY
    assert Address.parse("https://api.openai.com.example/v1", None, None, {}).key is None


async def test_a_proxy_from_the_environment_is_used_but_not_for_loopback(serve, monkeypatch):
    server, proxy = serve("Direct."), serve("By proxy.")
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    assert (await server.model().complete(request())).text == "Direct."
    monkeypatch.setattr("turnrail.models.endpoint.is_loopback", lambda host: False)
    assert (await server.model().complete(request())).text == "By proxy."


async def test_a_redirect_is_not_followed(serve):
    elsewhere = serve("Hi.")
    moved = Raw(status=307, headers={"Location": f"{elsewhere.url}/chat/completions"})
    with pytest.raises(Fault, match="base_url"):
        await serve(moved).model(api_key=KEY).complete(request())
    assert not elsewhere.requests


@pytest.mark.parametrize("path", ["", "/openai/deployments/scripted/chat/completions?api-version=2024-10-21"])
async def test_azure_gets_its_deployment_version_and_key_header(serve, path):
    server = serve("Hi.", api_key=KEY)
    model = server.model(
        base_url=server.url.removesuffix("/v1") + path, api_version=None if path else "2024-10-21"
    )
    await model.start()
    await model.complete(request())
    assert server.paths == ["/openai/deployments/scripted/chat/completions?api-version=2024-10-21"]
    assert server.headers[0]["api-key"] == KEY


@pytest.mark.parametrize("api_version", [None, "2024-10-21"])
async def test_a_key_function_is_asked_for_each_call(serve, api_version):
    server, tokens = serve("A", "B"), iter(["first", "second"])
    model = server.model(api_key=lambda: next(tokens), api_version=api_version)
    for _ in range(2):
        await model.complete(request())
    assert [each["authorization"] for each in server.headers] == ["Bearer first", "Bearer second"]


async def test_cancelling_ends_the_request_and_leaves_the_model_usable(serve):
    model, began = serve(sse(chunk(content="So"), 600), "Again.").model(), asyncio.Event()
    task = asyncio.create_task(model.complete(request(), lambda *_: began.set()))
    await began.wait()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()
    await model.stop()
    assert (await model.complete(request())).text == "Again."


async def test_concurrent_calls_get_their_own_replies(serve):
    model = serve(
        lambda body: body["messages"][0]["content"] * 9, repeat=True, chunk_size=1, delay=0.001
    ).model()
    replies = await asyncio.gather(*(model.complete(request(f"{n},")) for n in range(120)))
    assert [reply.text for reply in replies] == [f"{n}," * 9 for n in range(120)]


def test_it_loads_nothing_until_used_and_is_quiet_across_loops_and_at_exit():
    script = """
import asyncio, sys
from turnrail.core import background
from turnrail.core.messages import Message, ModelRequest, Prompt
from turnrail.testing import ScriptedServer
from turnrail import Model
Model("m", base_url="http://127.0.0.1/v1")
assert not {"openai", "langchain_core", "aiohttp"} & set(sys.modules)
request = ModelRequest(Prompt(messages=(Message(role="user", text="Hi"),)))
with ScriptedServer("Hello.", repeat=True) as server:
    model = server.model()
    for run in (asyncio.run, asyncio.run, background.wait):
        print(run(model.complete(request)).text, run(server.model().complete(request)).text)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["Hello."] * 6, "")


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "localhost:8000"},
        {"base_url": "http://me:secret@localhost/v1"},
        {"base_url": "http://localhost:port/v1"},
        {"api_key": "two\nlines"},
        {"api_key": 7},
        {"context_window": 0},
        {"max_tokens": "many"},
        {"timeout": None},
        {"retries": -1},
        {"extra_body": {"stream": False}},
        {"extra_body": {"seed": object()}},
        {"fallback": "gpt-4.1"},
    ],
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(ConfigError) as raised:
        Model("m", **{"base_url": "http://localhost/v1"} | options)
    assert "secret" not in str(raised.value)


def test_what_may_be_a_model():
    scripted = ScriptedModel()
    assert resolve_model(scripted) is scripted
    assert type(resolve_model(None)).__name__ == "EmbeddedModel"
    for wrong in ("gpt-4.1", 7, ScriptedModel):
        with pytest.raises(ConfigError):
            resolve_model(wrong)
