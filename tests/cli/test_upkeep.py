import json
import subprocess
import sys

import click
import pytest

from turnrail.cli import COMMANDS, main
from turnrail.core.states import State
from turnrail.testing import call


def test_sessions_are_listed_shown_and_deleted_only_when_confirmed(cli, refund_desk):
    refund_desk("Hello.", "Hi.")
    cli("ask", "Good day", "--session", "a", "--user", "ada")
    cli("ask", "Hey", "--session", "b")
    assert [line.split()[0] for line in cli("sessions").stdout.splitlines()] == ["SESSION", "b", "a"]
    assert [each["id"] for each in json.loads(cli("sessions", "list", "--user", "ada", "--json").stdout)] == [
        "a"
    ]
    assert cli("sessions", "delete", "a").exit_code == 2
    assert "> Good day\nHello.\n" in cli("sessions", "show", "a").stdout
    assert cli("sessions", "delete", "a", "--yes").exit_code == 0
    assert [each["id"] for each in json.loads(cli("sessions", "--json").stdout)] == ["b"]


def test_prune_spares_recent_turns_conversations_and_waiting_calls(cli, refund_desk):
    refunds = refund_desk("Hello.", call("refund", order_id="17", cents=9), "Paid.")
    cli("ask", "Hi", "--session", "s")
    waiting = json.loads(cli("ask", "Refund me", "--session", "s", "--json").stdout)
    assert json.loads(cli("prune", "--json").stdout) == {"pruned": 0}
    assert json.loads(cli("prune", "--older-than", "0", "--json").stdout) == {"pruned": 1}
    assert (cli("approve", waiting["id"]).stdout, refunds()) == ("Paid.\n", ["17 9"])
    assert "Hello." in cli("sessions", "show", "s").stdout


def test_graph_draws_both_machines(cli):
    both = cli("graph").stdout
    assert both.count("```mermaid") == 2 and all(state in both for state in (*State, "missing_runtime"))
    assert cli("graph", "turn").stdout.startswith("stateDiagram")


def test_doctor_reaches_ready_and_creates_nothing(cli, serve, folder):
    result = cli("doctor", "--model", "scripted", "--base-url", serve().url, "--tool", "current_time")
    assert (result.exit_code, list(folder.iterdir())) == (0, [])
    assert "Lifecycle: ready" in result.stdout and "current_time" in result.stdout


def test_doctor_names_the_state_and_the_next_step(cli, serve, folder, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def examine(*flags):
        result = cli("doctor", "--json", *flags)
        report = json.loads(result.stdout)
        return result.exit_code, report["lifecycle"], report["next"]

    assert examine("--model", "local:nobody/nothing")[:2] == (0, "missing_model")
    code, state, advice = examine("--model", "gpt")
    assert (code, state) == (1, "missing_runtime") and "--base-url" in advice
    code, state, advice = examine("--model", "gpt", "--base-url", serve(api_key="a-real-key-123").url)
    assert (code, state) == (1, "error") and "key" in advice


def test_doctor_finds_a_skill_that_would_stop_the_start(cli, serve, folder):
    (folder / "SKILL.md").write_text(
        "---\nname: orders\ndescription: Orders.\nallowed-tools: refund\n---\nAsk."
    )
    (folder / "turnrail.toml").write_text('skills = "SKILL.md"')
    result = cli("doctor", "--model", "scripted", "--base-url", serve().url)
    assert result.exit_code == 1 and "no tool 'refund'" in result.stdout


def test_doctor_points_at_what_waits(cli, refund_desk):
    refund_desk(call("refund", order_id="17", cents=9))
    cli("ask", "Refund me")
    assert "approvals waiting: 1" in cli("doctor").stdout


@pytest.mark.parametrize("name", [name for section in COMMANDS.values() for name in section])
def test_every_registered_command_loads(name):
    assert main.get_command(click.Context(main), name).help


def test_help_and_listings_import_nothing_heavy(cli, refund_desk):
    refund_desk("Hello.")
    turn = json.loads(cli("ask", "Hi", "--json").stdout)["id"]
    cli("eval", "add", turn)
    cli("eval", "run", "--version", "v1")
    listings = ["sessions", "approvals", "effects", "recover", f"trace {turn}", f"checkpoints {turn}"]
    listings += ["eval list", "eval compare v1 v1", "dashboard", "graph"]
    script = """
import sys
from turnrail.cli import main
main(["--help"], standalone_mode=False)
main(["ask", "--help"], standalone_mode=False)
assert "pydantic" not in sys.modules
for line in sys.argv[1:]:
    assert not main(line.split(), standalone_mode=False)
assert not {"langgraph", "langchain_core", "openai", "rich", "numpy"} & set(sys.modules)
"""
    assert (
        subprocess.run([sys.executable, "-c", script, *listings], stdout=subprocess.DEVNULL).returncode == 0
    )
