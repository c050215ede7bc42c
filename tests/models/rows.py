"""Every known provider shape as a real turn over HTTP. The tests and `benchmarks.wire` both play these."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from pydantic import create_model

from tests.models.overflows import OVERFLOWS, error
from tests.models.shop import ANSWER, FIND, QUESTION, dripped, fragment, play
from tests.models.written import WRITTEN
from turnrail.core.messages import Reply
from turnrail.testing import Raw, chunk, sse

ARGS = '{"order_id":"B-2207"}'
FOUND = ("find_order", {"order_id": "B-2207"})
OTHER = ("find_order", {"order_id": "C-9"})
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk+/=="}}
HERMES = WRITTEN["Hermes"][0]


@dataclass
class Row:
    group: str
    name: str
    replies: list
    check: Callable | None = None
    calls: tuple = (FOUND,)
    answer: str | None = ANSWER
    options: dict = field(default_factory=dict)

    async def verify(self, store):
        played = await play(store, *self.replies, **self.options)
        assert played.turn.answer == self.answer, played.turn.error
        assert played.calls == list(self.calls), played.turn.calls
        assert not self.check or self.check(played), played.requests[-1]


def assistant(played):
    """The message with the calls, as it went back."""
    return [each for each in played.requests[-1]["messages"] if each.get("tool_calls")][-1]


def shrank(window, played):
    refused, again = (json.dumps(each["messages"]) for each in played.requests[-2:])
    learnt = played.model.capabilities.context_window
    return len(again) < len(refused) and QUESTION in again and learnt == (window or 128_000)


def only_the_answer(played):
    return played.drafts == ANSWER


def overflow_rows():
    row = partial(Row, "overflow")
    for name, (response, window) in OVERFLOWS.items():
        yield row(name, [FIND, response, ANSWER], partial(shrank, window), options={"earlier": 4})
    room = (
        "maximum context length is 4096 tokens. However, you requested 8121 tokens (121 in the messages, 8000"
    )
    yield row(
        "max_tokens alone",
        [error(room), FIND, ANSWER],
        lambda p: (
            p.requests[0]["messages"] == p.requests[1]["messages"] and p.requests[1]["max_tokens"] < 3976
        ),
        options={"model": {"max_tokens": 8000}},
    )
    unrelated = error("InvalidParameter: Temperature should be in [0, 2)", code="invalid_parameter_error")
    yield row(
        "DashScope, another error", [unrelated], lambda p: p.turn.error.code == "request_refused", (), None
    )


def text_rows():
    row = partial(Row, "calls as text")
    for name, (text, meant) in WRITTEN.items():
        yield row(name, [dripped(text), ANSWER], only_the_answer, (meant,))
    yield row("in a closed thought", [dripped(f"<think>{HERMES}</think>{ANSWER}")], only_the_answer, ())
    yield row(
        "in an open thought",
        [dripped(f"<think>{HERMES}"), FIND, ANSWER],
        lambda p: "tool_choice" in p.requests[1],
    )


def stream_rows():
    row = partial(Row, "stream")
    first = partial(fragment, name="find_order")
    whole, end = first(ARGS, index=0, id="call_1"), [chunk("tool_calls"), "[DONE]"]
    second = '{"order_id":"C-9"}'
    yield row("OpenAI, stop with calls", [sse(whole, chunk("stop"), "[DONE]"), ANSWER])
    filtered = [{"model": "", "choices": []}, {"choices": [{"delta": None, "finish_reason": None}]}]
    yield row("Azure, content filtering", [sse(*filtered, whole, filtered[1], *end), ANSWER])
    unnumbered = [first(ARGS, id="a"), first(second, id="b"), chunk("stop"), "[DONE]"]
    yield row("Gemini, no index", [sse(*unnumbered), ANSWER], calls=(FOUND, OTHER))
    blank = {"index": 0, "id": "", "type": ""}
    reused = [
        first(ARGS[:9], index=0, id="a"),
        fragment(ARGS[9:], **blank),
        first("", **blank),
        fragment(second, **blank),
    ]
    yield row("Gemini proxy, index reused", [sse(*reused, *end), ANSWER], calls=(FOUND, OTHER))
    yield row(
        "Ollama, no id or finish reason",
        [sse(first(ARGS, index=0), "[DONE]"), ANSWER],
        lambda p: assistant(p)["content"] == "" and len(assistant(p)["tool_calls"][0]["id"]) == 9,
    )
    objects = [first(json.loads(each), index=0, id=each[-5:-2]) | {"id": each} for each in (ARGS, second)]
    yield row("LiteLLM, arguments as objects", [sse(*objects, *end), ANSWER], calls=(FOUND, OTHER))
    yield row("llama.cpp, pings", [sse(b": ping\n\n", b"data:\n\n", whole, b"data: \n\n", *end), ANSWER])
    for name, frame in {
        "old": b'error: {"code":400,"message":"bad"}\n\n',
        "new": {"error": {"message": "bad"}},
    }.items():
        broken = sse(chunk(content="It has"), frame, "[DONE]")
        yield row(
            f"llama.cpp, {name} error frame", [broken], lambda p: "bad" in p.turn.error.message, (), None
        )
    cut = sse(first('{"order_id":"B-22', index=0, id="a"), *end)
    yield row(
        "cut arguments, finish tool_calls", [cut, FIND, ANSWER], lambda p: 'B-22"' not in str(p.requests[1:])
    )
    yield row(
        "no finish reason and no [DONE]",
        [sse(chunk(content="It has"))],
        lambda p: (p.turn.outcome, p.turn.draft) == ("interrupted_committed", "It has"),
        (),
        None,
    )
    document = {"choices": [{"message": {"content": ANSWER}, "finish_reason": "stop"}]}
    yield row("stream ignored", [FIND, Raw(json.dumps(document, indent=1))])


def request_rows():
    row = partial(Row, "request", options={"require": ["find_order"]})
    ignoring = ["No need to look.", FIND, ANSWER]
    yield row("Ollama and vLLM, tool_choice ignored", ignoring, lambda p: "tool_choice" in p.requests[0])
    refusals = {
        "DeepSeek": "Thinking mode does not support this tool_choice",
        "DashScope": "The tool_choice parameter does not support being set to required or object",
        "Anthropic": "Thinking may not be enabled when tool_choice forces tool use.",
    }
    for name, message in refusals.items():
        yield row(
            f"{name}, tool_choice refused",
            [error(message), FIND, ANSWER],
            lambda p: "tool_choice" not in p.requests[1] and not p.model.capabilities.forced_choice,
        )
    yield row("DashScope, only streams", [FIND, ANSWER], lambda p: all(each["stream"] for each in p.requests))
    yield row(
        "Anthropic, one system message",
        [FIND, ANSWER],
        lambda p: all(each["role"] != "system" for each in p.requests[1]["messages"][1:]),
    )
    yield row(
        "Mistral, nine-character ids",
        [FIND.but(id="call_of_another_model"), error("Bad id.", type="invalid_function_call"), ANSWER],
        lambda p: len(assistant(p)["tool_calls"][0]["id"]) == 9,
    )
    shipped = '{"shipped": true}'
    shaped = {
        "calls": (),
        "options": {"output": create_model("Shipped", shipped=bool), "forbid": ["find_order", "book_room"]},
    }
    fenced = f"```json\n{shipped}\n```"
    yield row(
        "Anthropic, response_format ignored",
        [fenced],
        lambda p: p.turn.output.shipped,
        answer=fenced,
        **shaped,
    )
    refusal = error("'response_format.type' : value is not one of the allowed values ['text','json_object']")
    yield row(
        "json_schema refused",
        [refusal, shipped],
        lambda p: [each["response_format"]["type"] for each in p.requests] == ["json_schema", "json_object"],
        answer=shipped,
        **shaped,
    )


def sent_back(name, played):
    return assistant(played)[name] == "Look it up. 查一下" and only_the_answer(played)


def reasoning_rows():
    row = partial(Row, "reasoning")
    fields = dict.fromkeys(["DeepSeek", "Moonshot and Z.ai", "llama.cpp"], "reasoning_content")
    for name, wire_name in (fields | dict.fromkeys(["vLLM", "Ollama", "OpenRouter"], "reasoning")).items():
        thought = Reply(reasoning="Look it up. 查一下", reasoning_field=wire_name, calls=(FIND,))
        yield row(name, [thought, ANSWER], partial(sent_back, wire_name))
    demand = error("The `reasoning_content` in the thinking mode must be passed back to the API.")
    yield row(
        "DeepSeek, none to send", [FIND, demand, ANSWER], lambda p: assistant(p)["reasoning_content"] == ""
    )
    yield row(
        "not sent back, by setting",
        [Reply(reasoning="Hm.", calls=(FIND,)), ANSWER],
        lambda p: "reasoning_content" not in assistant(p),
        options={"model": {"send_reasoning": False}},
    )
    yield row(
        "Gemini, signature",
        [FIND.but(extra=SIGNATURE), ANSWER],
        lambda p: assistant(p)["tool_calls"][0]["extra_content"] == SIGNATURE,
    )
    unsigned = error("Function call is missing a thought_signature in functionCall parts")
    yield row("Gemini, no signature", [FIND, unsigned, ANSWER], lambda p: "skip_thought" in str(assistant(p)))
    yield row(
        "Anthropic, none", [FIND, ANSWER], lambda p: set(assistant(p)) == {"role", "content", "tool_calls"}
    )
    for name, text in {
        "think": "<think>Easy.</think>\n\n",
        "Gemma 4": "<|channel>thought\nEasy.<channel|>",
    }.items():
        yield row(
            f"inline, {name}",
            [dripped(text + ANSWER)],
            lambda p: only_the_answer(p) and p.turn.reasoning == "Easy.",
            (),
        )
    spent = Reply(reasoning="On and on", truncated=True)
    yield row(
        "fills the budget",
        [spent, spent],
        lambda p: p.turn.error.code == "reply_truncated" and p.requests[0] != p.requests[1],
        (),
        None,
    )


ROWS = [*overflow_rows(), *text_rows(), *stream_rows(), *request_rows(), *reasoning_rows()]
