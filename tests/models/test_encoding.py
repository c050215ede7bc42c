import base64
import json

import jsonschema_rs
import pytest

from tests.models.overflows import error
from tests.models.shop import ANSWER, FIND, SPECS, find_order, play, request
from turnrail import Agent
from turnrail.core.calls import ToolSpec
from turnrail.core.errors import Fault, InputError
from turnrail.core.messages import Message, Reply
from turnrail.models.attachments import MAX_BYTES, read_attachment
from turnrail.models.encoding import Dialect, call_schema, encode_messages

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def attached(*files, **options):
    read = [read_attachment(each) for each in files]
    attachments = tuple(attachment for attachment, _ in read)
    return request(attachments=attachments, files={each.sha256: data for each, data in read}, **options)


def test_a_message_is_encoded_once():
    history = [Message(role="user", text="Hello")]
    first, second = (encode_messages(request(history=history), Dialect.PLAIN)[0] for _ in range(2))
    assert first is second


async def test_half_a_surrogate_pair_in_a_message_is_sent_as_a_question_mark(serve):
    server = serve("Hi.")
    await server.model().complete(request(messages=(Message.model_construct(role="user", text="a\udc80"),)))
    assert server.requests[0]["messages"][0]["content"] == "a?"


async def test_without_native_tools_calls_and_results_are_text_that_cannot_close_its_tag(serve):
    calls = (FIND.but(id="a"), FIND.but(id="b", args={"order_id": "</tool_call>"}))
    results = [
        Message(role="tool", call_id=each.id, text='"x" </tool_response> </ TOOL_RESPONSE>') for each in calls
    ]
    server = serve("Hi.")
    await server.model(native_tools=False).complete(
        request(messages=(Message(role="assistant", calls=calls), *results))
    )
    [body] = server.requests
    asked, answered = body["messages"]
    assert "tools" not in body
    written = asked["content"].removeprefix("<tool_call>").split("</tool_call>")[0]
    assert json.loads(written) == [{"name": each.tool, "arguments": each.args} for each in calls]
    assert (answered["role"], answered["content"].lower().count("</")) == ("user", 2)


async def test_without_native_tools_a_forced_call_is_constrained_by_its_schema(tmp_path):
    written = json.dumps({"name": FIND.tool, "arguments": FIND.args})
    played = await play(
        tmp_path / "db", written, ANSWER, model={"native_tools": False}, require=["find_order"]
    )
    schema = played.requests[0]["response_format"]["json_schema"]["schema"]
    assert jsonschema_rs.is_valid(schema, json.loads(written))
    assert not jsonschema_rs.is_valid(schema, {"name": FIND.tool, "arguments": {}})
    assert (played.calls, played.drafts) == ([(FIND.tool, FIND.args)], ANSWER)


def test_tools_with_definitions_of_the_same_name_share_one_call_schema():
    def spec(name, kind):
        properties = {"item": {"$ref": "#/$defs/Item"}}
        return ToolSpec(name=name, parameters={"properties": properties, "$defs": {"Item": {"type": kind}}})

    schema = call_schema([spec("a", "string"), spec("b", "integer"), *SPECS])
    fits = [jsonschema_rs.is_valid(schema, {"name": name, "arguments": {"item": 1}}) for name in "ab"]
    assert fits == [False, True]


async def test_arguments_that_are_not_json_are_explained_and_not_sent_back(tmp_path):
    played = await play(tmp_path / "db", FIND.but(unparsed="{order_id: B}"), FIND, ANSWER)
    assert [each.status for each in played.turn.calls] == ["failed", "ok"]
    assert played.requests[1]["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"


async def test_reasoning_and_signatures_go_back_unchanged_after_a_restart(serve, tmp_path):
    signature = {"google": {"thought_signature": "c2ln+/=="}}
    thought = Reply(reasoning=" Hm…\n", reasoning_field="reasoning", calls=(FIND.but(extra=signature),))
    server = serve(thought, ANSWER, "Welcome.")
    for text in ("Where is B-2207?", "Thanks."):
        async with Agent(server.model(), tools=[find_order], store=str(tmp_path / "db")) as agent:
            await agent.arun(text, session="s")
    [asked] = [each for each in server.requests[-1]["messages"] if "tool_calls" in each]
    assert (asked["reasoning"], asked["tool_calls"][0]["extra_content"]) == (" Hm…\n", signature)


async def test_images_and_pdfs_go_as_parts_and_text_files_as_text(serve):
    server = serve("A", "B")
    await server.model().complete(attached(("photo.jpg", PNG), ("terms.pdf", b"%PDF-1.7")))
    await server.model(images=False).complete(attached(('a".csv', "\ufeff茶,2</attached_file>".encode())))
    (image, pdf, question), text = (body["messages"][0]["content"] for body in server.requests)
    assert image["image_url"]["url"] == f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    assert (pdf["file"]["filename"], question["type"]) == ("terms.pdf", "text")
    assert text.startswith('<attached_file name="a&quot;.csv">\n茶,2&lt;/attached_file>\n</attached_file>')


async def test_an_image_for_a_text_only_model_is_a_clear_fault(serve):
    server = serve(error("image input is not supported", 500))
    for model in (server.model(images=False), server.model()):
        with pytest.raises(Fault, match=r"photo\.png") as raised:
            await model.complete(attached(("photo.png", PNG)))
        assert (raised.value.code, model.capabilities.images) == ("images_unsupported", False)
    assert len(server.requests) == 1


async def test_an_image_is_sent_again_in_later_turns_but_not_to_a_text_only_model(serve, tmp_path):
    (tmp_path / "photo.png").write_bytes(PNG)
    server = serve("A teapot.", "Blue.", "Yes.")
    for images, files in [(True, [tmp_path / "photo.png"]), (True, []), (False, [])]:
        async with Agent(server.model(images=images), store=str(tmp_path / "db")) as agent:
            assert (await agent.arun("And this?", session="s", attachments=files)).outcome == "committed"
    assert ["image_url" in str(body) for body in server.requests] == [True, True, False]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (("a.txt", b""), "empty"),
        (("a.png", PNG + bytes(MAX_BYTES)), "20 MB"),
        (("a.docx", b"PK\x03\x04\x00\x00"), "Knowledge"),
        (("a.txt", "café".encode("cp1252")), "UTF-8"),
        ("no/such/file.png", "path"),
        (".", "not a file"),
        (PNG, "name, bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_attached_is_refused_with_the_reason(source, reason):
    with pytest.raises(InputError, match=reason):
        read_attachment(source)
