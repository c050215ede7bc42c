"""A turn from the request to its outcome."""

import asyncio
import pickle

import pytest
from pydantic import BaseModel, field_validator

from tests.desk import LOOKUP, REFUND, approve_all
from turnrail import (
    Agent,
    Auditor,
    ConfigError,
    Fact,
    InputError,
    Knowledge,
    Limits,
    NotFound,
    Route,
    SessionDenied,
    Skill,
)
from turnrail.core.errors import CONTEXT_OVERFLOW, Fault
from turnrail.core.messages import Reply, Usage
from turnrail.testing import ScriptedModel, ScriptedServer, call

PREPARE = ["plan_turn", "gather_evidence", "build_prompt", "generate_or_tool"]


def texts(request):
    return [message.text for message in (*request.history, *request.prompt.messages)]


def test_a_plain_answer_is_audited_and_committed(desk):
    turn = desk.agent("Hello.").run("Hi")
    assert (turn.outcome, turn.answer, turn.error) == ("committed", "Hello.", None)
    assert turn.path == [*PREPARE, "audit_answer", "commit_turn"]


def test_the_tool_loop_is_graph_edges(desk):
    turn = desk.agent(LOOKUP, "Order A-17 has shipped.").run("Where is A-17?")
    assert turn.path == [*PREPARE, "execute_tools", *PREPARE[2:], "audit_answer", "commit_turn"]
    assert [(each.tool, each.status) for each in turn.calls] == [("lookup", "ok")]
    assert desk.model.requests[1].prompt.messages[-1].role == "tool"


def test_an_answer_from_knowledge_cites_it(desk, tmp_path):
    knowledge = Knowledge(index=tmp_path / "index")
    knowledge.add_texts(
        {"returns.md": "Items can be returned within 30 days.", "site.md": "We ship from Leeds."}
    )
    agent = desk.agent("Items can be returned within 30 days.", knowledge=knowledge)
    turn = agent.run("When can items be returned?")
    assert [citation.source for citation in turn.citations] == ["returns.md"]


def test_a_wrong_value_is_written_again_and_no_tool_reruns(desk):
    turn = desk.agent(LOOKUP, "The total is $99.00.", "The total is $42.00.").run("What did A-17 cost?")
    assert (turn.answer, len(turn.calls)) == ("The total is $42.00.", 1)
    assert turn.path[-4:] == ["audit_answer", "regenerate_from_evidence", "audit_answer", "commit_turn"]


def test_after_three_regenerations_there_are_issues_and_no_answer(desk):
    agent = desk.agent(LOOKUP, *["The total is $99.00."] * 4, "Hello.")
    turn = agent.run("What did A-17 cost?", session="s")
    assert (turn.outcome, turn.answer, turn.error.actor) == ("failed", None, "llm")
    assert "exact_value_mismatch" in [issue.code for issue in turn.issues]
    agent.run("Hi", session="s")
    assert not desk.model.requests[-1].history


def test_a_judges_outage_is_the_models_failure_and_never_a_pass(desk):
    judge = ScriptedModel(Fault("model_unreachable", "Down."), repeat=True)
    agent = desk.agent(LOOKUP, "The order has shipped.", auditor=Auditor(claims="model", judge=judge))
    turn = agent.run("Where is A-17?")
    assert (turn.outcome, turn.error.actor, turn.path[-2]) == ("failed", "llm", "audit_answer")


def test_a_broken_search_is_our_failure(desk):
    class Broken:
        async def start(self):
            pass

        async def find(self, queries, *, groups):
            raise OSError("index offline")

    turn = desk.agent(knowledge=Broken()).run("Hi")
    assert (turn.outcome, turn.error.code, turn.error.actor) == ("failed", "search_failed", "fsm")


def test_a_failure_of_the_engine_names_it_and_frees_the_session(desk, monkeypatch):
    agent = desk.agent("Hello.")

    async def refuse(*_):
        raise RuntimeError("no checkpoint")

    with monkeypatch.context() as patched:
        patched.setattr("turnrail.store.saver.BatchedSaver.aput", refuse)
        turn = agent.run("Hi", session="s")
    assert (turn.outcome, turn.error.actor) == ("failed", "langgraph")
    assert agent.run("Hi", session="s").outcome == "committed"


def test_history_outlives_the_process_and_belongs_to_one_user(desk):
    desk.agent("Hello, Mei.").run("I am Mei.", session="s", user="u1")
    agent = desk.agent("Mei.")
    with pytest.raises(SessionDenied):
        agent.run("Who am I?", session="s", user="u2")
    agent.run("Who am I?", session="s", user="u1")
    assert texts(desk.model.requests[0]) == ["I am Mei.", "Hello, Mei.", "Who am I?"]


def test_two_workers_take_turns_on_one_session(desk):
    first, model = desk.agent("One.", "Three."), desk.model
    first.run("a", session="s")
    desk.agent("Two.").run("b", session="s")
    first.run("c", session="s")
    assert texts(model.requests[-1]) == ["a", "One.", "b", "Two.", "c"]


def test_a_stream_that_breaks_midway_keeps_its_draft(desk):
    turn = desk.agent(Fault("stream_broken", "Dropped.", partial="Your order")).run("Hi")
    assert (turn.outcome, turn.answer, turn.draft) == ("interrupted_committed", None, "Your order")
    assert turn.error.actor == "llm"


def test_rounds_are_limited(desk):
    turn = desk.agent(model=ScriptedModel(LOOKUP, repeat=True), limits=Limits(tool_rounds=2)).run("Go")
    assert (turn.outcome, turn.error.code, len(turn.calls)) == ("failed", "tool_rounds_spent", 2)


def test_bad_calls_go_back_to_the_model(desk):
    bad = [call("lokup", order_id="A-17"), call("lookup", order_id=17), REFUND]
    turn = desk.agent(bad, "Sorry, I cannot do that.").run("Go", forbid=["refund"])
    assert [each.status for each in turn.calls] == ["failed", "failed", "denied"]
    assert "refund" not in desk.model.requests[0].prompt.tools
    assert (turn.outcome, desk.effects) == ("committed", [])


@pytest.mark.parametrize(
    ("bad", "complaint"), [(call("lokup"), "lokup"), (call("lookup").but(unparsed="{order: A"), "JSON")]
)
def test_a_model_that_never_mends_its_call_is_told_each_time_and_then_fails(desk, bad, complaint):
    with ScriptedServer(bad, repeat=True) as server:
        turn = desk.agent(model=server.model(), limits=Limits(tool_rounds=2)).run("Go")
    assert (turn.outcome, turn.answer, turn.error.actor, len(server.requests)) == ("failed", None, "llm", 3)
    assert all(complaint in request["messages"][-1]["content"] for request in server.requests[1:])


def test_a_required_tool_is_forced_and_checked(desk):
    turn = desk.agent("No need.", LOOKUP, "It has shipped.").run("Where is it?", require=["lookup"])
    assert turn.outcome == "committed"
    assert desk.model.requests[1].prompt.force == ("lookup",)
    stubborn = desk.agent(*["No need."] * 3).run("Where is it?", require=["lookup"])
    assert (stubborn.outcome, stubborn.error.code) == ("failed", "tool_not_called")


def test_an_overflow_asks_again_with_less_and_reruns_no_tool(desk):
    agent = desk.agent(
        "x " * 900, call("tag", order_id="A-17"), Fault(CONTEXT_OVERFLOW, "Too long."), "Tagged."
    )
    agent.run("Talk.", session="s")
    turn = agent.run("Tag A-17.", session="s")
    refused, accepted = desk.model.requests[-2:]
    assert (turn.outcome, desk.effects) == ("committed", ["tag A-17"])
    assert accepted.prompt.tokens < refused.prompt.tokens
    assert "Tag A-17." in texts(accepted)


def test_a_cut_off_answer_is_continued(desk):
    turn = desk.agent(Reply(text="Good mor", truncated=True), "ning.").run("Hi")
    assert turn.answer == "Good morning."


def test_reasoning_that_fills_the_budget_gets_one_changed_retry(desk):
    turn = desk.agent(model=ScriptedModel(Reply(reasoning="Hmm", truncated=True), repeat=True)).run("Hi")
    first, second = desk.model.requests
    assert (turn.outcome, turn.error.code) == ("failed", "reply_truncated")
    assert first.prompt != second.prompt


def test_a_structured_answer_must_satisfy_the_hosts_type(desk):
    class Mood(BaseModel):
        word: str

        @field_validator("word")
        @classmethod
        def lower(cls, word):
            assert word.islower()
            return word

    turn = desk.agent('{"mood": 1}', '{"word": "GLAD"}', '{"word": "glad"}').run("How are you?", output=Mood)
    assert turn.output == Mood(word="glad")
    replies = '{"word": "GLAD"}', '{"word": "glad"}'
    agent = desk.agent(REFUND, REFUND, *replies)
    here, elsewhere = (agent.run("Refund it.", output=Mood) for _ in range(2))
    assert approve_all(agent, here).output == Mood(word="glad")
    assert approve_all(desk.agent(*replies), elsewhere, output=Mood).output == Mood(word="glad")


def test_reasoning_that_is_left_in_an_answer_is_audited_with_it(desk):
    hidden = "<thinking>You get $9,999.</thinking> The total is $42.00."
    assert desk.agent(LOOKUP, hidden, "The total is $42.00.").run("Total?").answer == "The total is $42.00."


def test_text_that_cannot_be_stored_fails_the_turn_and_not_the_caller(desk):
    def policy(*_):
        raise ValueError("\ud800")

    assert desk.agent(Reply(text="\ud800")).run("Hi").error.actor == "llm"
    assert desk.agent(LOOKUP, policy=policy).run("Hi").error.code == "ruling_failed"


def test_usage_adds_up_across_a_pause(desk):
    usage = Usage(input_tokens=10, output_tokens=2, model_calls=1)
    paused = desk.agent(Reply(calls=(REFUND,), usage=usage)).run("Refund it.")
    turn = approve_all(desk.agent(Reply(text="Done.", usage=usage)), paused)
    assert turn.usage == usage + usage


def test_events_tell_the_turn_as_it_goes(desk):
    events = list(desk.agent(LOOKUP, Reply(text="Order A-17 has shipped.", reasoning="Hmm")).stream("Where?"))
    turn = events[-1].turn
    assert [event.state for event in events if event.type == "state"] == turn.path
    assert "".join(event.text for event in events if event.type == "draft") == turn.answer
    assert {event.type for event in events} == {"state", "draft", "reasoning", "tool", "audit", "done"}


def test_one_agent_serves_several_event_loops_and_a_notebook(desk):
    agent = desk.agent(model=ScriptedModel("Hello.", repeat=True))

    async def cell():
        streamed = [event async for event in agent.astream("Hi")]
        return streamed[-1].turn.answer, agent.run("Hi").answer

    assert asyncio.run(cell()) == asyncio.run(cell()) == ("Hello.", "Hello.")


async def test_two_hundred_turns_run_at_once(desk):
    agent = desk.agent(model=ScriptedModel("Hello.", repeat=True, delay=0.2))
    turns = await asyncio.gather(*(agent.arun("Hi") for _ in range(200)))
    assert {turn.outcome for turn in turns} == {"committed"}


def test_a_turn_can_be_pickled(desk):
    turn = desk.agent("Hello.").run("Hi")
    assert pickle.loads(pickle.dumps(turn)) == turn


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (" ", {}, "empty"),
        (b"Hi", {}, "bytes"),
        ("\ud800", {}, "Unicode"),
        ("Hi", {"session": ""}, "session"),
        ("Hi", {"sesion": "s"}, "sesion"),
        ("Hi", {"locale": "xx"}, "locale"),
        ("Hi", {"require": ["nope"]}, "nope"),
        ("Hi", {"output": dict}, "pydantic"),
    ],
)
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_misuse_names_its_cause(desk, text, options, cause):
    with pytest.raises(InputError, match=cause):
        desk.agent().run(text, **options)


def test_an_unknown_turn_is_named(desk):
    agent = desk.agent()
    for ask in (agent.turn, agent.cancel, lambda turn: agent.resume(turn, {})):
        with pytest.raises(NotFound, match="nope"):
            ask("nope")


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda: Agent(router=lambda routing: None), r"Router\(rules\)"),
        (lambda: Agent(policy="ask"), "default_policy"),
        (lambda: Agent(memory="notes.db"), "MemorySource"),
        (lambda: Limits(tool_round=3), "fields are tool_rounds"),
        (lambda: Limits(tool_rounds=-1), "tool_rounds: .* 0"),
        (lambda: Skill("orders"), r"Skill\(name=...\)"),
        (lambda: Route(steps=[{"tol": "lookup"}]), "steps.0.tol"),
        (lambda: Fact(name="total", requird=True), "no field 'requird'"),
    ],
)
def test_a_mistake_in_the_setup_is_one_line_at_once(make, remedy):
    with pytest.raises(ConfigError, match=remedy) as raised:
        make()
    assert "\n" not in str(raised.value)


def test_a_regional_locale_finds_its_language(desk):
    assert desk.agent("你好。").run("你好", locale="zh-CN").recording.turn.request.locale == "zh"
