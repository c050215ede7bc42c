import openai
import pytest

from turnrail import Agent, ConfigError, Knowledge, Model, tool
from turnrail.testing import Fault, ScriptedModel, ScriptedServer, call

HI = [{"role": "user", "content": "Hi"}]
ASKED = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}


@tool(effect="read_only")
def stock(item: str) -> str:
    """Say whether an item is in stock."""
    return "in stock"


def ask(server, messages=HI, key="none", **options):
    with openai.OpenAI(base_url=server.url, api_key=key, max_retries=0) as client:
        reply = client.chat.completions.create(model="m", messages=messages, **options)
        return list(reply) if options else reply


def test_a_scripted_model_plays_calls_and_functions_in_order(tmp_path):
    async def quote(request):
        return "It is in stock." if "in stock" in request.prompt.messages[-1].text else "No."

    model = ScriptedModel([call("stock", item="tea"), call("stock", item="pots")], quote, chunk_size=4)
    with Agent(model, tools=[stock], store=str(tmp_path / "db")) as agent:
        events = list(agent.stream("Any tea?"))
    assert [event.text for event in events if event.type == "draft"] == ["It i", "s in", " sto", "ck."]
    assert len({each.id for each in events[-1].turn.calls}) == len(model.requests) == 2
    model.assert_finished()


def test_too_many_or_too_few_replies_are_noticed(tmp_path):
    model = ScriptedModel("One.", "Two.")
    with Agent(model, store=str(tmp_path / "db")) as agent:
        agent.run("Hi")
        with pytest.raises(AssertionError, match="Two"):
            model.assert_finished()
        agent.run("Hi")
        assert agent.run("Hi").error.code == "script_exhausted"
    with pytest.raises(AssertionError, match="3 requests"):
        model.assert_finished()


def test_a_scripted_fault_breaks_the_stream_in_both_stand_ins(tmp_path):
    broken = Fault("stream_broken", "Gone.", partial="It is")
    with ScriptedServer(broken) as server:
        for model in (ScriptedModel(broken), server.model()):
            with Agent(model, store=str(tmp_path / "db")) as agent:
                turn = agent.run("Hi")
            assert (turn.draft, turn.error.code, turn.error.actor) == ("It is", "stream_broken", "llm")


def test_an_unknown_option_is_refused():
    with pytest.raises(ConfigError, match="context_window"):
        ScriptedModel(window=10)


def test_the_openai_sdk_reads_the_server_streamed_or_not():
    with ScriptedServer("Hello!", call("f", a=1), chunk_size=2) as server:
        chunks, whole = ask(server, stream=True), ask(server)
    assert [each.choices[0].delta.content for each in chunks[1:4]] == ["He", "ll", "o!"]
    assert whole.choices[0].message.tool_calls[0].function.arguments == '{"a":1}'
    assert server.requests[0]["messages"] == HI


@pytest.mark.parametrize(
    "messages",
    [
        [ASKED],
        [ASKED, *HI, RESULT],
        [*HI, RESULT],
        [ASKED, RESULT, RESULT],
        [ASKED | {"tool_calls": ASKED["tool_calls"] * 2}, RESULT],
        [ASKED | {"tool_calls": [{"id": "a", "function": {"arguments": "{"}}]}, RESULT],
    ],
)
def test_the_server_refuses_calls_and_results_that_do_not_pair(messages):
    with ScriptedServer("Fine.") as server:
        with pytest.raises(openai.BadRequestError):
            ask(server, messages)
        assert ask(server, [ASKED, RESULT]).choices[0].message.content == "Fine."


def test_the_server_checks_its_key_and_window():
    with ScriptedServer(api_key="right", context_window=100) as server:
        with pytest.raises(openai.AuthenticationError):
            ask(server)
        with pytest.raises(openai.BadRequestError, match="context length is 100"):
            ask(server, HI * 100, key="right")


def test_a_failed_assertion_in_a_scripted_function_fails_the_test():
    def check(body):
        assert body["messages"] == [], "not what was expected"

    with (
        pytest.raises(AssertionError, match="not what was expected"),
        ScriptedServer(check) as server,
        pytest.raises(openai.BadRequestError),
    ):
        ask(server)


def shop(model, tmp_path):
    knowledge = Knowledge(index=tmp_path / "index", rewrite="always")
    knowledge.add_texts({"returns": "Returns are free."})
    return Agent(model, tools=[stock], knowledge=knowledge, store=":memory:")


def test_side_calls_are_answered_outside_the_script_of_both_stand_ins(tmp_path):
    script = call("stock", item="tea"), "Tea is in stock."
    direct = ScriptedModel(*script, side_calls=True, can_judge=True)
    with ScriptedServer(*script, side_calls=True) as server:
        for stand_in, model in [(direct, direct), (server, Model("any", base_url=server.url))]:
            with shop(model, tmp_path) as agent:
                turn = agent.run("Any tea?")
            assert turn.answer == "Tea is in stock."
            purposes = [each.prompt.purpose for each in turn.trace.model_calls]
            assert purposes == ["query_rewrite", "answer", "answer", "claim_extraction"]
            stand_in.assert_finished()


def test_a_side_call_can_have_a_reply_of_its_own(tmp_path):
    judge = {
        "claim_extraction": {"claims": ["Returns are slow."]},
        "claim_verdict": lambda _: {"verdicts": [{"claim": 1, "verdict": "unsupported", "quote": ""}]},
    }
    with shop(
        ScriptedModel("Returns are slow.", repeat=True, side_calls=judge, can_judge=True), tmp_path
    ) as agent:
        assert [issue.code for issue in agent.run("Are returns slow?").issues] == ["claim_grounding_failed"]
    with pytest.raises(ConfigError, match="claim_extraction"):
        ScriptedModel(side_calls={"claims": "{}"})


def test_a_script_that_side_calls_put_out_of_step_names_the_remedy(tmp_path):
    with (
        pytest.raises(AssertionError) as failure,
        ScriptedServer("Returns are free.") as server,
        shop(Model("any", base_url=server.url), tmp_path) as agent,
    ):
        turn = agent.run("Are returns free?")
        assert turn.answer
    assert "side_calls=True" in turn.error.message
    assert "query_rewrite" in failure.value.__notes__[0]
