import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.shop import FIND, fragment, request
from turnrail.core.errors import Fault
from turnrail.core.messages import Reply
from turnrail.models import events
from turnrail.models.events import EventParser
from turnrail.models.reader import ReplyReader
from turnrail.testing import Raw, chunk, sse


def read(*reads):
    heard = []
    reader = ReplyReader(request(), lambda kind, text: heard.append((kind, text)))
    parser = EventParser(reader)
    for data in reads:
        parser.feed(data)
    parser.finish()
    return reader.reply("m", ()), heard


def raw(*events):
    return b"".join(sse(*events).steps)


@given(st.lists(st.text(min_size=1), min_size=1), st.integers(1, 400), st.sampled_from([b"\n", b"\r\n"]))
def test_any_text_survives_any_division_into_reads(pieces, size, newline):
    pieces = ["A", *pieces, '}\n\ndata: {"é']
    data = raw(*(chunk(content=piece) for piece in pieces), chunk("stop"), "[DONE]").replace(b"\n", newline)
    reply, heard = read(*(data[at : at + size] for at in range(0, len(data), size)))
    assert reply.text == "".join(pieces) == "".join(text for _, text in heard)


def test_the_listener_is_called_once_for_a_read():
    _, heard = read(raw(*[chunk(content="a ")] * 200, chunk("stop")))
    assert heard == [("draft", "a " * 200)]


def test_a_comment_that_ends_like_an_event_hides_nothing():
    assert (
        read(raw(chunk(content="a"), b': {"cost":1}\n\n', chunk(content="b"), chunk("stop")))[0].text == "ab"
    )


def test_an_emoji_split_between_events_is_joined():
    halves = [raw(json.dumps(chunk(content=half))) for half in ("Tea \ud83c", "\udf75")]
    assert read(*halves, raw(chunk("stop")))[0].text == "Tea 🍵"


def test_interleaved_calls_are_kept_apart_and_get_distinct_ids():
    starts = [fragment('{"order_id":', "find_order", index=index, id="same") for index in (0, 1)]
    ends = [fragment(f'"{index}"}}', index=index) for index in (0, 1)]
    calls = read(raw(*starts, *ends, chunk("tool_calls")))[0].calls
    assert [call.args["order_id"] for call in calls] == ["0", "1"]
    assert len({call.id for call in calls}) == 2


def test_a_name_repeated_on_every_fragment_is_one_call():
    parts = [fragment(piece, "find_order", index=0, id="a") for piece in ('{"order_id":', '"B"}', "")]
    assert [call.args for call in read(raw(*parts, chunk("tool_calls")))[0].calls] == [{"order_id": "B"}]


@pytest.mark.parametrize("arguments", ["order B-2207", "{order_id: B}", "[1]", '{"a":1}{"a":2}', '{"a":NaN}'])
def test_arguments_that_are_not_an_object_are_kept_unparsed(arguments):
    [call] = read(raw(fragment(arguments, "find_order", index=0), chunk("tool_calls")))[0].calls
    assert (call.args, call.unparsed) == ({}, arguments)


def test_arguments_cut_anywhere_give_no_call():
    whole = (
        '{"room": "C\\u00e9dar \\"3F\\"", "seats": -6.5e+3, "video": true, "guests": ["Mei"], "extra": null}'
    )
    for at in range(1, len(whole)):
        reply, _ = read(raw(fragment(whole[:at], "book_room", index=0), chunk("tool_calls")))
        assert (reply.calls, reply.truncated) == ((), True), whole[:at]
        assert reply.broken_markup


async def test_no_call_of_a_reply_that_hit_the_limit_runs(serve):
    reply = await serve(Reply(calls=(FIND,), truncated=True)).model().complete(request())
    assert (reply.calls, reply.truncated) == ((), True)


def test_a_call_left_in_the_reasoning_field_is_asked_for_again():
    reply, _ = read(
        raw(chunk(reasoning_content='<tool_call>{"name":"find_order"}</tool_call>'), chunk("stop"))
    )
    assert not reply.calls
    assert reply.broken_markup


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (sse(chunk(content="So"), 0.01, chunk("content_filter"), "[DONE]"), "content_filtered"),
        (sse(chunk(content="So"), 0.01, chunk("error"), "[DONE]"), "stream_broken"),
        (sse(chunk(content="So"), 0.01, drop=True), "stream_broken"),
        (sse(chunk(content="So"), b'data: {"choi'), "stream_broken"),
        (sse(chunk(content="So"), {"choices": "none"}), "stream_broken"),
        (sse(chunk(content="So"), 30), "model_timeout"),
        (sse(chunk(content="So"), *[b": ping\n\n", 0.05] * 600), "model_timeout"),
    ],
)
async def test_a_reply_that_breaks_midway_is_a_fault_with_its_text(serve, response, code):
    server = serve(response)
    with pytest.raises(Fault) as raised:
        await server.model(timeout=1 if code == "model_timeout" else 60).complete(request())
    assert (raised.value.code, raised.value.actor, raised.value.partial) == (code, "llm", "So")
    assert len(server.requests) == 1


async def test_a_slow_stream_that_keeps_coming_does_not_time_out(serve):
    reply = await serve("x" * 40, chunk_size=1, delay=0.04).model(timeout=1).complete(request())
    assert reply.text == "x" * 40


async def test_a_server_that_holds_the_connection_after_the_end_delays_nothing(serve):
    server = serve(sse(chunk(content="Hi"), chunk("stop"), "[DONE]", 600))
    assert (await server.model(timeout=600).complete(request())).text == "Hi"


async def test_a_web_page_is_no_reply(serve):
    with pytest.raises(Fault, match="base_url"):
        await serve(Raw("<html>\nWelcome</html>")).model().complete(request())


async def test_an_endless_event_is_refused(serve, monkeypatch):
    monkeypatch.setattr(events, "MAX_EVENT_BYTES", 1000)
    with pytest.raises(Fault, match="larger"):
        await serve(sse(b"data: " + b"x" * 2000, 30)).model(retries=0).complete(request())
