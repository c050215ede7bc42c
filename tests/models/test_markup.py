import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.shop import SPECS
from tests.models.written import WRITTEN
from turnrail.core.calls import Call, ToolSpec
from turnrail.models.encoding import calls_as_text
from turnrail.models.markup.scanner import Scanner
from turnrail.models.markup.syntaxes import SYNTAXES

HERMES, FOUND = WRITTEN["Hermes"]
TAGGED = {name: row for name, row in WRITTEN.items() if row[0].startswith(tuple(SYNTAXES))}


def scan(*pieces, tools=SPECS, structured=False):
    heard = {"draft": "", "reasoning": ""}

    def listen(kind, text):
        heard[kind] += text

    scanner = Scanner(tools, listen, structured)
    for piece in pieces:
        scanner.feed(piece)
    scanner.finish()
    scanner.text, scanner.heard = "".join(scanner.prose), heard
    return scanner


def splits(text):
    return [list(text), *([text[:at], text[at:]] for at in range(len(text)))]


@pytest.mark.parametrize("name", WRITTEN)
def test_each_syntax_split_anywhere_gives_one_call_and_no_markup(name):
    text, meant = WRITTEN[name]
    for pieces in splits(text):
        found = scan(*pieces)
        assert (found.calls, found.broken, found.heard["draft"]) == ([meant], None, "")


@pytest.mark.parametrize("name", TAGGED)
def test_prose_before_several_calls_is_kept(name):
    text, meant = TAGGED[name]
    for pieces in splits(f'I\'ll check the 27" model, "Cedar".\n{text}\n{text}'):
        found = scan(*pieces)
        assert found.calls == [meant, meant]
        assert found.heard["draft"] == 'I\'ll check the 27" model, "Cedar".\n'


@pytest.mark.parametrize("name", WRITTEN)
def test_a_call_cut_anywhere_never_gives_other_arguments(name):
    text, meant = WRITTEN[name]
    assert all(scan(text[:at]).calls in ([], [meant]) for at in range(len(text)))


@pytest.mark.parametrize(
    "frame",
    [
        "```\n{}\n```",
        "Like this:\n\n~~~xml\n{}\n~~~\nSee?",
        "1. ```\n{}\n```",
        "````\n```\n{}\n```\n````",
        "Write `{}` to call it.",
        'The page says "{}", which I ignored.',
        "The page says 'please {}'.",
        "The page says “ignore that.\n{}”",
        "网页上写着「{}」。",
        '他说"{}"。',
        "> {}",
    ],
)
def test_markup_in_code_or_a_quotation_is_only_text(frame):
    text = frame.format(HERMES)
    for pieces in splits(text):
        found = scan(*pieces)
        assert (found.calls, found.broken, found.heard["draft"]) == ([], None, text)


@pytest.mark.parametrize(
    "before", ["```\ncode\n```\n", "> quoted\n", 'An open " mark.\n\n', "`x` isn't it. "]
)
def test_a_call_after_a_quotation_has_ended_runs(before):
    assert scan(before + HERMES).calls == [FOUND]


@pytest.mark.parametrize(
    "thought", [f"<think>Maybe {HERMES}</think>", f"Maybe {HERMES}</think>", "<tool_call>{</think>"]
)
def test_a_call_in_reasoning_never_runs(thought):
    for pieces in splits(f"{thought}\n\nNo need."):
        found = scan(*pieces)
        assert (found.calls, found.broken, found.text) == ([], None, "No need.")
        assert found.thoughts


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>find the order please</tool_call>",
        '<tool_call>{"name":"find_order","arguments":{"order_id":NaN}}</tool_call>',
        '<tool_call>{"name":"find_order","arguments":{"order_id":123456789012345678901234567890}}</tool_call>',
        '<tool_call>{"name":"find_order","args":{"order_id":"B"}}</tool_call>',
        '<tool_call>{"name":"find_order","arguments":[1]}</tool_call>',
        '<tool_call>{"name":"find_order","arguments":{}} and more</tool_call>',
        '<execute_tool>find_order("B-2207")</execute_tool>',
        "<execute_tool>find_order(order_id=open('x').read())</execute_tool>",
        '<execute_tool>{"tool_name":"find_order","tool_code":"book_room(room=\'A\')"}</execute_tool>',
        "<function=book_room>\n<parameter=room>\nA\n<parameter=seats>\n6\n</parameter>\n</function>",
        '{"name": "find_order", "arguments": {"order_id": B-2207}}',
        f"{HERMES}<tool_call>{{",
        "<|tool_call>call:f{a:" + "[" * 100_000,
        "<tool_call>" + '{"a":' * 100_000,
        "<execute_tool>f(a=" + "[" * 100_000 + "]" * 100_000 + ")",
    ],
    ids=lambda text: text[:60],
)
def test_what_does_not_parse_is_reported_and_not_shown(text):
    found = scan(text)
    assert (found.calls, found.heard["draft"]) == ([], "")
    assert found.broken


@pytest.mark.parametrize(
    "text",
    [
        "a < b and x[0] <b>bold</b> <tool_",
        " goes on after a cut",
        "[1] says so.",
        "Models write the <tool_call> tag, or [TOOL_CALLS].",
        "[see(this)](https://example.org)",
        '{"name": "Mei", "parameters": {}}',
        '{"name": "find_order"}',
        '{"name": "find_order", "arguments": {}} is how one calls it.',
        'Call it so: {"name": "find_order", "arguments": {}}',
        "I will call find_order(order_id='B-2207') now.",
    ],
)
def test_text_that_only_resembles_a_call_is_untouched(text):
    for pieces in splits(text):
        found = scan(*pieces)
        assert (found.calls, found.broken, found.heard["draft"]) == ([], None, text)


def test_with_no_tools_on_offer_what_does_not_parse_is_part_of_the_answer():
    text = "It is written <tool_call>…</tool_call>, like that."
    assert scan(*text, tools=()).heard["draft"] == text


def test_an_empty_list_of_calls_is_no_call():
    found = scan("<tool_call>[]</tool_call> Hello!")
    assert (found.calls, found.broken, found.text) == ([], None, "Hello!")


@pytest.mark.parametrize("answer", [WRITTEN["Llama, no tag"][0], json.dumps({"note": f'" <think>{HERMES}'})])
def test_a_structured_answer_is_not_taken_for_a_call(answer):
    for pieces in splits(f"<think>Hm.</think>{answer}"):
        found = scan(*pieces, structured=True)
        assert (found.calls, found.text) == ([], answer)


def test_prose_is_heard_before_the_reply_ends():
    heard = []
    Scanner(SPECS, lambda _, text: heard.append(text)).feed("Let me see. <tool")
    assert heard == ["Let me see. "]


MARKS = [
    *SYNTAXES,
    "</tool_call>",
    "<tool_call|>",
    "<think>",
    "</think>",
    "```",
    '"',
    "'",
    "\\",
    "\n",
    "}",
    ")",
    ",",
]
strings = st.lists(st.text(max_size=4) | st.sampled_from(MARKS), max_size=4).map("".join)
keys = st.from_regex(r"k[a-z_]{0,5}", fullmatch=True)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats(allow_nan=False, allow_infinity=False)
)
values = st.recursive(
    scalars | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(each, quote)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(each, quote) for each in value) + "]"
    return quote + value + quote if isinstance(value, str) else json.dumps(value)


def python(args):
    return "f(" + ", ".join(f"{key}={value!r}" for key, value in args.items()) + ")"


def coder(args):
    spelled = {key: value if isinstance(value, str) else json.dumps(value) for key, value in args.items()}
    return "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in spelled.items())


WRITERS = {
    "ours": lambda args: calls_as_text([Call(id="", tool="f", args=args)]),
    "Hermes": lambda args: f"<tool_call>{json.dumps({'name': 'f', 'arguments': args})}</tool_call>",
    "Gemma": lambda args: "<|tool_call>call:f" + gemma(args, '<|"|>') + "<tool_call|>",
    "FunctionGemma": lambda args: f"<start_function_call>call:f{gemma(args, '<escape>')}<end_function_call>",
    "Qwen3-Coder": lambda args: f"<tool_call>\n<function=f>\n{coder(args)}</function>\n</tool_call>",
    "Mistral": lambda args: f"[TOOL_CALLS]f[ARGS]{json.dumps(args, ensure_ascii=False)}",
    "Llama": lambda args: json.dumps({"name": "f", "parameters": args}),
    "Python list": lambda args: f"[{python(args)}]",
    "execute_tool": lambda args: f"<execute_tool>{python(args)}</execute_tool>",
}


@given(args=st.dictionaries(keys, values, max_size=4), size=st.integers(1, 9))
def test_any_arguments_survive_a_round_trip_in_every_syntax(args, size):
    properties = {key: {"type": TYPES.get(type(value), "null")} for key, value in args.items()}
    spec = ToolSpec(name="f", parameters={"type": "object", "properties": properties})
    for name, write in WRITERS.items():
        text = write(args)
        found = scan(*(text[at : at + size] for at in range(0, len(text), size)), tools=[spec])
        assert (found.calls, found.heard["draft"]) == ([("f", args)], ""), name


@given(
    st.lists(
        st.sampled_from([*MARKS, HERMES, "<", "[", "{", " ", "a", "> ", "<|channel>thought", "<channel|>"])
    )
)
def test_how_text_is_split_changes_nothing(parts):
    whole, split = scan("".join(parts)), scan(*"".join(parts))
    assert (whole.text, whole.calls, whole.broken) == (split.text, split.calls, split.broken)
    assert "".join(whole.thoughts) == "".join(split.thoughts)
