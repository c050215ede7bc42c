import pytest

from tests.models.overflows import error
from tests.models.shop import FIND, request
from turnrail.core.errors import Fault
from turnrail.core.messages import Message, Reply, Usage
from turnrail.models import habits

SHAPE = {"type": "object"}
PROSE = "We sell tea and pots by mail. " * 1067


def counted(tokens):
    return Reply(text="Hi.", usage=Usage(input_tokens=tokens))


async def test_a_refused_tool_choice_is_remembered(serve):
    server = serve(error("tool_choice is not supported"), FIND, FIND)
    model = server.model()
    replies = [await model.complete(request(force=("find_order",))) for _ in range(2)]
    assert ["tool_choice" in body for body in server.requests] == [True, False, False]
    assert [tool["function"]["name"] for tool in server.requests[2]["tools"]] == ["find_order"]
    assert replies[0].notes == ("tool_choice refused",)


async def test_an_ignored_tool_choice_shows_in_the_capabilities(serve):
    server = serve("No.")
    model = server.model()
    reply = await model.complete(request(force=("find_order", "book_room")))
    assert server.requests[0]["tool_choice"] == "required"
    assert (reply.notes, model.capabilities.forced_choice) == (("tool_choice ignored",), False)


async def test_a_refused_response_format_steps_down_and_is_remembered(serve):
    server = serve(*[error("response_format is unavailable")] * 2, "{}", "{}")
    model = server.model()
    for _ in range(2):
        await model.complete(request(tools=(), shape=SHAPE))
    formats = [body.get("response_format", {}).get("type") for body in server.requests]
    assert formats == ["json_schema", "json_object", None, None]
    assert not model.capabilities.structured_output


async def test_one_refused_schema_does_not_turn_response_formats_off(serve):
    server = serve(error("Invalid schema for response_format 'answer'"), "{}", "{}")
    model = server.model()
    for _ in range(2):
        await model.complete(request(tools=(), shape=SHAPE))
    assert ["response_format" in body for body in server.requests] == [True, False, True]


async def test_an_ignored_response_format_shows_in_the_capabilities(serve):
    model = serve("Certainly!").model()
    await model.complete(request(tools=(), shape=SHAPE))
    assert not model.capabilities.structured_output


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
            {"max_completion_tokens": 9000},
        ),
        (
            "max_tokens is too large: 9000. This model supports at most 4096 completion tokens",
            {"max_tokens": 4096},
        ),
        ("Unknown field: stream_options", {"stream_options": None}),
    ],
)
async def test_other_refused_options_are_changed_for_good(serve, said, expected):
    server = serve(error(said), "A", "B")
    model = server.model(max_tokens=9000)
    for _ in range(2):
        await model.complete(request())
    assert {key: server.requests[2].get(key) for key in expected} == expected


async def test_reasoning_is_left_out_for_a_server_that_refuses_it(serve):
    server = serve(error("property 'reasoning_content' is unsupported"), "Hi.")
    asked = Message(
        role="assistant", calls=(FIND.but(id="a"),), reasoning="Hm.", reasoning_field="reasoning_content"
    )
    await server.model().complete(request(history=[asked, Message(role="tool", call_id="a", text="1")]))
    assert ["Hm." in str(body) for body in server.requests] == [True, False]


async def test_a_server_that_refuses_every_rewording_is_given_up_on(serve):
    server = serve(error("tool_choice, stream_options and reasoning are all wrong"), repeat=True)
    with pytest.raises(Fault, match="all wrong"):
        await server.model().complete(request(force=("find_order",)))
    assert len(server.requests) == 4


async def test_vllms_lower_bound_is_not_taken_for_the_prompts_size(serve):
    said = (
        "This model's maximum context length is 4096 tokens. However, you requested 4000 output tokens "
        "and your prompt contains at least 97 input tokens"
    )
    server = serve(error(said), "Hi.", error(said))
    await server.model(max_tokens=4000).complete(request(tokens=900))
    assert "max_tokens" not in server.requests[1]
    with pytest.raises(Fault) as raised:
        await server.model(max_tokens=4000).complete(request(tokens=9000))
    assert (raised.value.code, raised.value.window) == ("context_overflow", 4096)


async def test_a_silent_cut_is_an_overflow_whose_window_lapses(serve, monkeypatch):
    model = serve(counted(2050), repeat=True).model()
    for seconds, window in [(600, 2050), (-1, 128_000)]:
        monkeypatch.setattr(habits, "_GUESS_SECONDS", seconds)
        with pytest.raises(Fault) as raised:
            await model.complete(request(PROSE, tokens=8000))
        assert (raised.value.code, raised.value.window, raised.value.partial) == (
            "context_overflow",
            2050,
            "",
        )
        assert model.capabilities.context_window == window


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("-" * 32_000, 1200), ("退款需要三天" * 1333, 4400), (PROSE, 10)],
    ids=["rule", "Chinese", "dummy"],
)
async def test_text_that_tokenises_well_or_a_dummy_count_is_no_cut(serve, text, tokens):
    model = serve(counted(tokens)).model()
    assert (await model.complete(request(text, tokens=8000))).text == "Hi."
    assert model.capabilities.context_window == 128_000


async def test_the_token_scale_follows_usage_and_is_not_applied_twice(serve):
    model = serve(counted(1500), counted(1500), counted(1100)).model()
    scales = []
    for _ in range(3):
        await model.complete(request(tokens=1000))
        scales.append(model.capabilities.token_scale)
    assert scales == [1.5, 1.5, 1.4]
