import asyncio
import time
from email.utils import formatdate

import openai
import pytest

from tests.models.overflows import error
from tests.models.shop import FIND, request
from turnrail import Model
from turnrail.core.errors import Fault, ModelUnavailable
from turnrail.models import fallback
from turnrail.models.failures import from_response
from turnrail.testing import Raw, ScriptedModel, chunk, sse

DOWN = Raw("Bad gateway", 502)


async def fault_of(model):
    with pytest.raises(Fault) as raised:
        await model.complete(request())
    return raised.value


@pytest.mark.parametrize(
    "trouble", [DOWN, error("Slow down.", 429), sse(chunk(role="assistant"), drop=True), sse(30)]
)
async def test_passing_trouble_is_retried_and_noted(serve, trouble):
    reply = await serve(trouble, "Hi.").model(timeout=1).complete(request())
    assert reply.text == "Hi."
    assert reply.notes[0].startswith("retry 1")


async def test_retries_are_bounded_and_the_sdks_error_is_the_cause(serve):
    server = serve(error("Slow down.", 429), repeat=True)
    fault = await fault_of(server.model(retries=3))
    assert (fault.code, fault.actor, len(server.requests)) == ("rate_limited", "llm", 4)
    assert isinstance(fault.__cause__, openai.RateLimitError)


async def test_a_kept_connection_that_the_server_drops_costs_no_retry():
    body = b"".join(sse(chunk(content="Hi."), chunk("stop")).steps)

    async def answer_once(incoming, outgoing):
        await incoming.readuntil(b'?"}]}')
        outgoing.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        await incoming.read(1)
        outgoing.close()

    async with await asyncio.start_server(answer_once, "127.0.0.1", 0) as server:
        model = Model("m", base_url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", retries=0)
        assert [(await model.complete(request())).text for _ in range(3)] == ["Hi."] * 3
        await model.stop()


async def test_retry_after_sets_the_wait(serve):
    reply = await serve(Raw("Busy", 503, {"Retry-After": "0.2"}), "Hi.").model().complete(request())
    assert "after 0.2 s" in reply.notes[0]


def test_retry_after_is_read_in_each_form():
    assert from_response(429, "", {"retry-after-ms": "1500"}).wait == 1.5
    assert from_response(429, "", {"retry-after": formatdate(time.time() + 9000, usegmt=True)}).wait > 8000
    assert from_response(429, "", {"retry-after": "soon"}).wait is None


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Raw("Busy", 429, {"Retry-After": "3600"}), "rate_limited"),
        (error("No credit.", 429, code="insufficient_quota"), "out_of_quota"),
        (error("Bad temperature."), "request_refused"),
        (error("Bad key.", 401), "model_unauthorized"),
        (error("No such model.", 404), "model_not_found"),
        (error("Filtered.", code="content_filter"), "content_filtered"),
        (error("gemma3 does not support tools"), "tools_unsupported"),
        (Raw("Request Entity Too Large", 413), "context_overflow"),
    ],
)
async def test_what_waiting_will_not_cure_is_asked_once(serve, response, code):
    server = serve(response, repeat=True)
    assert ((await fault_of(server.model())).code, len(server.requests)) == (code, 1)


async def test_the_fallback_answers_an_outage_while_the_first_model_rests(serve):
    first = serve(DOWN, "Back.")
    model = first.model(retries=0, fallback=ScriptedModel("One.", "Two."))
    replies = [await model.complete(request()) for _ in range(2)]
    assert [reply.text for reply in replies] == ["One.", "Two."]
    assert replies[0].notes == ("fallback after model_unavailable",)
    assert len(first.requests) == 1


async def test_the_first_model_is_tried_again_after_its_rest(serve, monkeypatch):
    monkeypatch.setattr(fallback, "REST_SECONDS", 0)
    model = serve(DOWN, "Back.").model(retries=0, fallback=ScriptedModel("One."))
    assert [(await model.complete(request())).text for _ in range(2)] == ["One.", "Back."]


@pytest.mark.parametrize(
    "response", [error("Bad temperature."), error("prompt is too long"), sse(chunk(content="So"))]
)
async def test_the_fallback_is_not_asked_about_a_bad_request_or_after_text(serve, response):
    second = ScriptedModel("Unused.")
    await fault_of(serve(response).model(fallback=second))
    assert not second.requests


async def test_when_both_fail_both_are_named(serve):
    fault = await fault_of(serve(DOWN).model(retries=0, fallback=serve(error("Bad key.", 401)).model()))
    assert "502" in fault.message
    assert "Bad key" in fault.message


async def test_one_healthy_model_is_enough_to_start(serve):
    locked, open_ = serve(api_key="right"), serve("Hi.")
    model = locked.model(api_key="wrong", fallback=open_.model())
    await model.start()
    assert (await model.complete(request())).text == "Hi."
    with pytest.raises(ModelUnavailable, match="fallback"):
        await locked.model(api_key="wrong", fallback=locked.model(api_key="wrong")).start()


def test_a_pair_is_remote_if_either_is_and_keeps_both_keys_secret(serve):
    keys = ("sk-first-0123456789abcdef", "sk-second-0123456789abcdef")
    model = serve().model(api_key=keys[0], fallback=serve().model(api_key=keys[1], remote=True))
    assert (model.capabilities.remote, model.secrets) == (True, keys)


async def test_a_fallback_without_native_tools_is_shown_the_schemas(serve):
    second = serve('{"name": "find_order", "arguments": {"order_id": "B-2207"}}')
    reply = await serve(DOWN).model(retries=0, fallback=second.model(native_tools=False)).complete(request())
    assert reply.calls[0].args == FIND.args
    assert "order_id" in second.requests[0]["messages"][0]["content"]
