"""Secrets go into a turn by every way in, and are looked for in everything that it leaves behind."""

import logging
import zipfile

import pytest
from click.testing import CliRunner

from tests.trace.planted import planted
from turnrail import Agent, replay, tool
from turnrail.cli import main
from turnrail.core.errors import Fault
from turnrail.evals import add_case, run_evals
from turnrail.evals.dashboard import dashboard_page
from turnrail.evals.junit import junit_xml
from turnrail.testing import ScriptedModel, call

WAYS_IN = (
    "message",
    "argument",
    "result",
    "tool error",
    "approver",
    "draft",
    "model error",
    "observer error",
)
CONFIGURED = "plain-words-that-no-pattern-knows"
# Few enough to a turn that the cap on trace strings hides none of them.
AT_ONCE = 8


def pasted(secrets, way):
    return "\n\n".join([*(each.text for each in secrets), CONFIGURED * way.endswith(("error", "draft"))])


@pytest.mark.parametrize("first", range(0, len(planted()), AT_ONCE))
def test_no_planted_secret_reaches_a_trace_log_bundle_or_page(first, tmp_path, store, caplog):
    secrets = {way: planted(seed)[first : first + AT_ONCE] for seed, way in enumerate(WAYS_IN)}
    text = {way: pasted(each, way) for way, each in secrets.items()}
    caplog.set_level(logging.DEBUG)

    @tool(effect="mutating")
    def keep(note: str) -> dict:
        """Keep a note."""
        return {"earlier": text["result"]}

    @tool(effect="read_only")
    def explode() -> str:
        """Fail."""
        raise RuntimeError(text["tool error"])

    def broken(event):
        raise RuntimeError(text["observer error"])

    events = []
    script = (
        [call("keep", note=text["argument"]), call("explode")],
        Fault("model_error", text["model error"], partial=text["draft"]),
    )
    options = {"tools": [keep, explode], "observers": [events.append, broken], "secrets": [CONFIGURED]}
    with Agent(ScriptedModel(*script, repeat=True), store=store, **options) as agent:
        turn = agent.run(text["message"])
        turn = agent.resume(turn.id, {turn.pending[0].id: "approve"}, reason=text["approver"])
        whole, bundle = turn.recording.model_dump_json(), turn.export(tmp_path / "turn.zip")
        add_case(turn, tmp_path / "evals", contains=["nothing of the kind"])
        run = run_evals(tmp_path / "evals", agent)
    run.save(tmp_path / "evals")

    outputs = {
        "error": turn.error.message,
        "events": "".join(each.model_dump_json() for each in (*events, events[-1].report)),
        "log": caplog.text,
        "bundle": zipfile.ZipFile(bundle).read("bundle.json").decode(),
        "dataset": "".join(path.name + path.read_text() for path in (tmp_path / "evals").rglob("*.*")),
        "junit": junit_xml(run),
        "dashboard": dashboard_page([run]),
    }
    for form in ([], ["--json"], ["--html", "-"]):
        outputs[f"trace {form}"] = (
            CliRunner().invoke(main, ["trace", turn.id, "--store", store, *form]).stdout
        )
    for way in ("message", "argument", "result", "approver", "draft"):
        assert all(each.core in whole for each in secrets[way]), f"not planted in the {way}"
    for name, output in outputs.items():
        assert "(redacted-" in output, name
        assert CONFIGURED not in output, name
        assert [(way, each.kind) for way in WAYS_IN for each in secrets[way] if each.core in output] == [], (
            name
        )
    assert replay(bundle).matches


def test_a_configured_secret_in_a_message_or_an_argument_is_kept_nowhere(desk):
    events = []
    agent = desk.agent(
        call("lookup", order_id=CONFIGURED), "Done.", secrets=[CONFIGURED], observers=[events.append]
    )
    turn = agent.run(f"Look up {CONFIGURED}")
    assert turn.calls[0].args == {"order_id": CONFIGURED}
    for kept in (turn.trace, turn.bundle(), *events):
        assert CONFIGURED not in kept.model_dump_json()
