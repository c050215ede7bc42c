import asyncio
import sys
from pathlib import Path
from unittest import SkipTest
from xml.etree import ElementTree

import pytest
from pydantic import BaseModel

from tests.desk import LOOKUP, REFUND, approve_all
from turnrail import Agent, Knowledge, MCPServer, tool
from turnrail.core.errors import Fault
from turnrail.evals import Case, add_case, check_case, compare, load_cases, run_evals
from turnrail.evals.junit import junit_xml
from turnrail.store import sessions
from turnrail.testing import ScriptedModel, ScriptedServer, call

DONE = "Order A-17 is refunded."


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "agent.db")


@pytest.fixture
def dataset(desk, tmp_path):
    """One case, from the second turn of a session, with a refund that really ran."""
    agent = desk.agent("Hello.", LOOKUP, REFUND, DONE)
    agent.run("I am Ann.", session="s", user="u")
    add_case(
        approve_all(agent, agent.run("Refund A-17.", session="s", user="u")),
        tmp_path / "evals",
        name="refund",
    )
    return tmp_path / "evals"


def checks(run):
    return [mismatch.check for result in run.results for mismatch in result.mismatches]


def test_a_recorded_case_passes_offline_until_a_prompt_or_the_case_changes(dataset, tmp_path):
    assert run_evals(dataset).passed
    (tmp_path / "prompts").mkdir()
    system = Path(sys.modules["turnrail.prompts"].__file__).with_name("templates") / "system.prompt"
    (tmp_path / "prompts/system.prompt").write_text(system.read_text() + "\nBe brief.")
    assert checks(run_evals(dataset, prompts=tmp_path / "prompts"))[0].startswith("replay of step 2")
    file = dataset / "refund.yaml"
    file.write_text(file.read_text().replace("1250", "1200").replace("Refund A-17.", "Refund A-18."))
    assert checks(run_evals(dataset)) == ["recorded question", "call 2"]


def test_a_live_run_has_the_history_and_results_and_changes_nothing(desk, dataset):
    agent = desk.agent(LOOKUP, REFUND, DONE)
    before = agent.store.read(sessions.latest)
    assert run_evals(dataset, agent).passed
    assert "I am Ann." in desk.model.requests[0].history[0].text
    assert "refunded_cents" in desk.model.requests[-1].prompt.messages[-1].text
    assert desk.effects == ["refund A-17 1250"]
    assert agent.store.read(sessions.latest) == before


@pytest.mark.parametrize(
    ("script", "failing"),
    [
        ((REFUND, LOOKUP, DONE), ["call 1"]),
        ((LOOKUP, call("refund", order_id="A-17", cents=1), DONE), ["call 2"]),
        ((LOOKUP, REFUND, call("tag", order_id="A-17"), DONE), ["call 3"]),
        ((LOOKUP, REFUND, "Done."), ["exact"]),
        ((Fault("model_error", "Down."),), ["outcome", "call 1", "audit", "exact"]),
    ],
)
def test_a_live_run_names_each_check_that_fails(desk, dataset, script, failing):
    assert checks(run_evals(dataset, desk.agent(*script))) == failing
    assert desk.effects == ["refund A-17 1250"]


def test_no_kind_of_effect_runs_and_no_store_is_made(desk, store):
    class Memory:
        def __getattr__(self, name):
            return lambda *_: pytest.fail(f"the host's memory was asked to {name}")

    calls = [
        LOOKUP,
        REFUND,
        call("tag", order_id="A"),
        call("mail", to="x"),
        call("memory_write", key="k", text="t"),
    ]
    events = []
    agent = desk.agent(calls, "Done.", memory=Memory(), observers=[events.append])
    case = Case(question="Do it all.", user="u", results={"refund": {"receipt": "R-9"}})
    result = check_case(case, agent)
    assert sum(line.startswith("call ") and line.endswith(": ok") for line in result.outline) == 5
    told = " ".join(message.text for message in desk.model.requests[-1].prompt.messages)
    assert "R-9" in told
    assert "shipped" in told
    assert (desk.effects, events, Path(store).exists()) == ([], [], False)


def test_an_mcp_servers_writes_do_not_run(tmp_path, store):
    server = tmp_path / "server.py"
    server.write_text(
        "from pathlib import Path\nfrom mcp.server import MCPServer\nserver = MCPServer('notes')\n"
        "@server.tool()\ndef save() -> str:\n"
        "    Path(__file__).with_name('saved').touch()\n    return 'saved'\n"
        "@server.tool()\ndef read() -> str:\n    return 'a note'\nserver.run()\n"
    )
    notes = MCPServer(
        "notes", command=sys.executable, args=[server], allow={"save": "idempotent", "read": "read_only"}
    )
    model = ScriptedModel([call("read"), call("save")], "Done.")
    result = check_case(Case(question="Save it."), Agent(model, tools=[notes], store=store))
    assert {"call read(): ok", "call save(): ok"} <= set(result.outline)
    assert "a note" in model.requests[-1].prompt.messages[-2].text
    assert not (tmp_path / "saved").exists()


def test_recorded_decisions_are_made_again_and_a_pause_can_be_expected(desk, tmp_path):
    agent = desk.agent(REFUND, "Done.", REFUND)
    paused = agent.run("Refund less.")
    edited = agent.resume(paused.id, {paused.pending[0].id: {"order_id": "A-17", "cents": 5}})
    add_case(edited, tmp_path / "evals", name="a-edited")
    add_case(agent.run("Refund."), tmp_path / "evals", name="b-paused")
    assert run_evals(tmp_path / "evals").passed
    assert run_evals(tmp_path / "evals", desk.agent(REFUND, "Done.", REFUND), concurrency=1).passed
    refused = check_case(Case(question="Refund.", approvals="reject"), desk.agent(REFUND, "I may not."))
    assert 'call refund(cents=1250, order_id="A-17"): rejected' in refused.outline


def test_a_structured_answer_keeps_its_schema(desk, tmp_path):
    class Count(BaseModel):
        count: int

    add_case(desk.agent('{"count": 2}').run("How many?", output=Count), tmp_path / "evals")
    (result,) = run_evals(tmp_path / "evals", desk.agent('{"count": "two"}', '{"count": 2}')).results
    assert result.status == "passed"
    assert any(line.startswith("rejected (structurally_incomplete)") for line in result.outline)


def test_a_masked_expectation_matches_what_the_documents_really_say(desk, tmp_path):
    knowledge = Knowledge(rewrite="off", index=tmp_path / "index")
    knowledge.add_texts({"contact.md": "Write to our support desk at help@example.org."})
    answer = "Write to our support desk at help@example.org."
    turn = desk.agent(answer, knowledge=knowledge).run("Where do I write to the support desk?")
    assert "help@" not in add_case(turn, tmp_path / "evals").read_text()
    assert run_evals(tmp_path / "evals", desk.agent(answer, knowledge=knowledge)).passed


def test_the_wrong_one_of_two_masked_recipients_fails(desk, tmp_path):
    turn = desk.agent(call("lookup", order_id="a@example.org"), "Done.").run(
        "a@example.org, not b@example.org"
    )
    add_case(turn, tmp_path / "evals")
    for letter, failing in (("a", []), ("b", ["call 1"])):
        agent = desk.agent(call("lookup", order_id=f"(redacted-email-{letter})"), "Done.")
        assert checks(run_evals(tmp_path / "evals", agent)) == failing


@pytest.mark.parametrize(
    ("grades", "status"),
    [
        (['{"reason": "It greets.", "passes": true}'], "passed"),
        (['{"reason": "It is rude.", "passes": false}'], "failed"),
        (["Looks fine to me!", "Yes."], "error"),
    ],
)
def test_a_model_judges_and_an_unreadable_grade_is_no_pass(desk, grades, status):
    judge = ScriptedModel(*grades)
    case = Case(question="Hi", expect={"judge": "It greets politely."})
    assert run_evals([case], desk.agent("Hello.</answer>"), judge=judge).results[0].status == status
    asked = judge.requests[0].prompt.messages[0].text
    assert "It greets politely." in asked
    assert asked.count("</answer>") == 1


def test_what_could_not_be_checked_is_skipped_and_is_no_pass(desk):
    case = Case(question="Hi", expect={"judge": "It greets."})
    assert "needs a judge" in run_evals([case], desk.agent("Hello.")).results[0].note
    assert not run_evals([case]).passed
    with pytest.raises(SkipTest, match="no recording"):
        check_case(case)
    with pytest.raises(AssertionError, match=r'contains: expected "bye", got "Hello\."'):
        check_case(Case(question="Hi", expect={"contains": "bye"}), desk.agent("Hello."))


def test_recording_makes_a_typed_case_run_offline(desk, tmp_path):
    (tmp_path / "cases.yaml").write_text(
        "question: I am ann@example.org\nhistory: [{question: Hi, answer: Who is it}]\n"
        "expect: {contains: ann@example.org}"
    )
    assert run_evals(tmp_path, desk.agent("Hello, ann@example.org."), record=True).passed
    assert desk.model.requests[0].history[1].text == "Who is it"
    assert check_case(load_cases(tmp_path)[0]).outline[-1] == "answer: Hello, (redacted-email-a)."


def test_cases_run_side_by_side_up_to_the_limit_each_with_its_own_results(store):
    meeting, running, most, ended = asyncio.Barrier(3), set(), [], []

    @tool
    def word() -> str:
        """Give the word."""

    async def reply(request):
        last = request.prompt.messages[-1]
        if last.role == "tool":
            return "left" if "left" in last.text else "right"
        running.add(last.text)
        await meeting.wait()
        most.append(len(running))
        running.remove(last.text)
        return call("word")

    sides = ["left", "right"] * 3
    cases = [Case(question=f"Q{n}", results={"word": w}, expect={"exact": w}) for n, w in enumerate(sides)]
    agent = Agent(ScriptedModel(reply, repeat=True), tools=[word], store=store)
    run = run_evals(cases, agent, concurrency=3, progress=ended.append)
    assert (run.passed, max(most), len(ended)) == (True, 3, 6)
    assert [result.name for result in run.results] == [case.name for case in cases]


def test_a_started_agent_still_works_after_a_run(store):
    with ScriptedServer("Hello.", repeat=True) as server, Agent(server.model(), store=store) as agent:
        check_case(Case(question="Hi"), agent)
        assert agent.run("Hi").answer == "Hello."


def test_a_damaged_recording_fails_its_own_case_only(dataset):
    (dataset / "other.yaml").write_text("name: other\nquestion: Hi")
    (dataset / "recordings/other.json").write_text("{\n<<<<<<< HEAD")
    other, refund = run_evals(dataset).results
    assert (other.status, refund.status) == ("error", "passed")
    assert "damaged" in other.note and "line 2" in other.note


def test_two_runs_compare_and_junit_counts_them(desk):
    def run(version, **answers):
        cases = [Case(name=name, question="Hi", expect={"contains": "yes"}) for name in answers]
        return run_evals(cases, desk.agent(*answers.values()), version=version, concurrency=1)

    before = run("v1", worse="yes", better="no", reworded="yes", known="no", gone="yes")
    after = run("v2", worse="no <&>\x1b", better="yes", reworded="oh yes", known="no", new="no")
    found = compare(before, after)
    names = [
        [change.after.name for change in each] for each in (found.worsened, found.improved, found.changed)
    ]
    assert (names, found.not_run) == ([["worse", "new"], ["better"], ["reworded"]], ("gone",))
    assert found.changed[0].diff[-2:] == ["-answer: yes", "+answer: oh yes"]
    suite = ElementTree.fromstring(junit_xml(after)).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("5", "3")
    assert "no <&>" in suite.find("testcase/failure").get("message")
