"""The audit inside real turns."""

import json
import subprocess
import sys

import pytest

from turnrail import Agent, Auditor, Knowledge, replay, tool
from turnrail.testing import ScriptedModel, call

RIGHT, WRONG = "Order A-17 comes to $12.50.", "Order A-17 comes to $15.20."


@pytest.fixture
def lookups():
    return []


@pytest.fixture
def shop(tmp_path, lookups):
    @tool(effect="read_only")
    def order(order_id: str) -> dict:
        """Look an order up."""
        lookups.append(order_id)
        return {"order_id": order_id, "total_cents": 1250}

    def build(*replies, can_judge=False, **options):
        model = ScriptedModel(call("order", order_id="A-17"), *replies, can_judge=can_judge)
        return model, Agent(model, tools=[order], store=tmp_path / "agent.db", **options)

    return build


def test_a_rejected_draft_is_written_again_from_its_issues_and_no_tool_reruns(shop, lookups, tmp_path):
    model, agent = shop(WRONG, RIGHT)
    with agent:
        turn = agent.run("What is the total?")
        bundle = turn.export(tmp_path / "case.zip")
    assert (turn.answer, turn.issues, lookups) == (RIGHT, [], ["A-17"])
    assert [citation.source for citation in turn.citations] == ["order"]
    asked = model.requests[-1].prompt.messages[-1].text
    assert "exact_value_mismatch" in asked and "$15.20" in asked
    assert replay(bundle).matches


def test_after_three_regenerations_the_turn_ends_with_the_issues_and_no_answer(shop):
    _, agent = shop(*[WRONG] * 4)
    with agent:
        turn = agent.run("What is the total?")
    assert (turn.outcome, turn.answer, turn.draft) == ("failed", None, WRONG)
    assert [issue.code for issue in turn.issues] == ["exact_value_mismatch"]
    assert turn.path.count("regenerate_from_evidence") == 3


def test_a_broken_draft_is_written_again_too(shop):
    model, agent = shop("```\nOrder A-17", RIGHT)
    with agent:
        assert agent.run("What is the total?").answer == RIGHT
    assert "structurally_incomplete" in model.requests[-1].prompt.messages[-1].text


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_a_model_that_can_judge_checks_its_own_claims(shop, locale, tmp_path):
    finding = {"claim": 1, "quote": '"total_cents": 1250', "verdict": "grounded"}
    _, agent = shop(
        RIGHT, json.dumps({"claims": [RIGHT]}), json.dumps({"verdicts": [finding]}), can_judge=True
    )
    with agent:
        turn = agent.run("What is the total?", locale=locale)
        assert replay(turn.export(tmp_path / "case.zip")).matches
    assert (turn.answer, turn.usage.model_calls) == (RIGHT, 4)


def test_a_judge_that_cannot_be_read_fails_the_turn(shop):
    _, agent = shop(RIGHT, auditor=Auditor(judge=ScriptedModel("Looks fine.", "Really fine.")))
    with agent:
        turn = agent.run("What is the total?")
    assert (turn.answer, turn.error.code, turn.error.actor) == (None, "unreadable_reply", "llm")


def test_when_the_search_finds_nothing_only_an_honest_answer_leaves(tmp_path):
    knowledge = Knowledge(index=tmp_path / "index", rewrite="off")
    knowledge.add_texts({"returns.md": "Returns are accepted within 30 days."})
    honest = "I could not find anything about parking."
    model = ScriptedModel("Parking is free.", honest, "You have 30 days [1].", "Yes, 30 days.")
    with Agent(model, knowledge=knowledge, store=tmp_path / "agent.db") as agent:
        assert agent.run("Where is parking?").answer == honest
        turn = agent.run("When are returns accepted?", session="s")
        assert [citation.source for citation in turn.citations] == ["returns.md"]
        assert agent.run("Really?", session="s").answer == "Yes, 30 days."


def test_a_plain_turn_loads_the_structural_checks_alone(tmp_path):
    script = """
import sys
from turnrail import Agent
from turnrail.testing import ScriptedModel

with Agent(ScriptedModel("Hello!"), store=sys.argv[1]) as agent:
    assert agent.run("Hi").answer == "Hello!"
print(*(name.rpartition(".")[2] for name in sys.modules if name.startswith("turnrail.audit.")))
"""
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "agent.db"], text=True)
    assert set(loaded.split()) == {"auditor", "case", "review", "structure"}
