import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.desk import LOOKUP, REFUND, approve_all
from turnrail.cli import main
from turnrail.core.errors import Fault
from turnrail.testing import ScriptedServer


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return "turnrail.db"


def turnrail(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_trace_prints_a_timeline_json_or_a_page_of_a_turn_or_a_bundle(desk):
    agent = desk.agent(REFUND, "Here:\n```json\n[1, 2]", Fault("model_error", "Down\x1b[2J."))
    turn = approve_all(agent, agent.run("Refund A-17."), by="u9")
    timeline = turnrail("trace", turn.id).stdout
    for words in (
        " 3 generate_or_tool -> approval_needed",
        'refund(cents=1250, order_id="A-17"): approve by u9',
        "structurally_incomplete",
        "model_error (actor llm, step 9 regenerate_from_evidence): Down\\u001b[2J.",
    ):
        assert words in timeline
    assert json.loads(turnrail("trace", turn.id, "--json").stdout) == turn.trace.model_dump(mode="json")
    turn.export("case.zip")
    assert turnrail("trace", "case.zip").stdout == timeline
    assert turnrail("trace", "case.zip", "--html").stdout == "case.html\n"
    assert turnrail("trace", turn.id, "--html", "page.html").stdout == "page.html\n"
    assert Path("page.html").read_text() == Path("case.html").read_text()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["trace", "gone.zip"], "Cannot read gone.zip"),
        (["trace", "x", "--json", "--html"], "not both"),
        (["eval", "run"], "no dataset"),
        (["eval", "compare", "v1", "v2"], "no run 'v1'"),
        (["dashboard"], "turnrail eval run"),
        (["dashboard", "--json", "-o", "-"], "not both"),
    ],
)
def test_misuse_gets_one_line(store, words, said):
    result = turnrail(*words)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert said in result.stderr


def test_a_turn_is_kept_as_a_case_and_runs_offline(desk):
    turn = desk.agent(LOOKUP, "It has shipped.").run("Where is A-17?")
    assert turnrail("eval", "add", turn.id, "--name", "status", "--tag", "orders").exit_code == 0
    assert turnrail("eval", "list").stdout.split()[4:7] == ["status", "orders", "yes"]
    passing = turnrail("eval", "run", "--tag", "orders", "--json")
    assert (passing.exit_code, json.loads(passing.stdout)["results"][0]["status"]) == (0, "passed")
    assert "[1/1] passed" in passing.stderr
    turnrail("eval", "add", turn.id, "--name", "wrong", "--contains", "delivered")
    failing = turnrail("eval", "run", "--junit", "out/junit.xml")
    assert failing.exit_code == 1
    assert 'contains: expected "delivered", got "It has shipped."' in failing.stdout
    assert 'failures="1"' in Path("out/junit.xml").read_text()


def test_commands_that_write_a_file_name_it_in_json(desk):
    turn = desk.agent("Hello.").run("Hi")
    exported = json.loads(turnrail("export", turn.id, "--json").stdout)
    assert exported == {"file": f"{turn.id}.zip", "turn": turn.id}
    added = json.loads(turnrail("eval", "add", exported["file"], "--json").stdout)
    assert added["case"]["expect"]["exact"] == "Hello." and "Hello." in Path(added["file"]).read_text()
    turnrail("eval", "run", "--version", "v1")
    drawn = json.loads(turnrail("dashboard", "--json").stdout)
    assert [(run["version"], run["pass_rate"]) for run in drawn["runs"]] == [("v1", 1)]
    assert "Evals: v1" in Path(drawn["file"]).read_text()


def test_only_a_regression_fails_a_run_that_has_a_baseline(store):
    Path("evals").mkdir()
    Path("evals/cases.yaml").write_text(
        "- {name: one, question: A, expect: {contains: yes}}\n"
        "- {name: two, question: B, expect: {contains: yes}}"
    )
    assert turnrail("eval", "run").exit_code == 1  # Every case is skipped.
    with ScriptedServer("yes", "no", "yes", "no", "no", "no") as server:
        live = ("eval", "run", "--live", "--concurrency", "1", "--model", "m", "--base-url", server.url)
        assert turnrail(*live, "--version", "v1").exit_code == 1
        assert turnrail(*live, "--version", "v2", "--baseline", "v1").exit_code == 0
        worse = turnrail(*live, "--version", "v3", "--baseline", "v1")
    assert worse.exit_code == 1
    assert "worsened one" in worse.stdout
    assert "- answer: yes" in worse.stdout
    assert [turnrail("eval", "compare", "v1", after).exit_code for after in ("v2", "v3")] == [0, 1]
    assert turnrail("dashboard").stdout == "dashboard.html\n"
    assert "Worsened cases (1)" in Path("dashboard.html").read_text()
    assert not Path(store).exists()
