import runpy
import shutil
from pathlib import Path

import pytest

from turnrail import ToolContext
from turnrail.agent.config import load_agent
from turnrail.testing import ScriptedModel, call
from turnrail.tools.context import ToolError


@pytest.fixture
def shop(tmp_path):
    source = Path(__file__).parents[2] / "examples" / "shop"
    shutil.copytree(source, tmp_path / "shop", ignore=shutil.ignore_patterns("*.db*"))
    return runpy.run_path(str(tmp_path / "shop" / "agent.py"))


def refunds(shop):
    with shop["database"]() as db:
        return db.execute("SELECT order_id, cents FROM refunds").fetchall()


def test_a_refund_waits_for_approval_and_is_paid_once(shop):
    model = ScriptedModel(call("refund_order", order_id="A-1001"), "Order A-1001 was refunded: $34.00.")
    with shop["agent"].variant(model=model) as agent:
        turn = agent.run("Please refund order A-1001.")
        assert turn.outcome is None and refunds(shop) == []
        turn = agent.resume(turn.id, {turn.pending[0].id: "approve"})
    assert turn.outcome == "committed" and refunds(shop) == [("A-1001", 3400)]
    assert shop["look_up_order"]("A-1001")["status"] == "refunded"


def test_the_same_key_gets_the_same_result_and_another_is_refused(shop):
    refund, context = shop["refund_order"], ToolContext(idempotency_key="first")
    assert refund("A-1002", context) == refund("A-1002", context)
    with pytest.raises(ToolError, match="refunded before"):
        refund("A-1002", ToolContext(idempotency_key="second"))
    assert refunds(shop) == [("A-1002", 1850)]


def test_a_made_up_order_number_never_reaches_an_approver(shop):
    model = ScriptedModel(call("refund_order", order_id="12345"), "What is your order number?")
    with shop["agent"].variant(model=model) as agent:
        turn = agent.run("I want a refund.")
    assert turn.outcome == "committed" and "await_approval" not in turn.path


def test_the_configuration_file_gives_the_agent_with_its_handbook(shop, tmp_path):
    model = ScriptedModel("A refund takes 5 business days.")
    with load_agent(config=str(tmp_path / "shop" / "turnrail.toml")).variant(model=model) as agent:
        turn = agent.run("How long do refunds take?")
    assert turn.citations[0].source == "returns.md"
