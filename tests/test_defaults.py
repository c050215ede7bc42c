"""A user's whole program: public names only, and an endpoint with every default left on."""

import pytest

from turnrail import Agent, Knowledge, Model, replay, tool
from turnrail.testing import Raw, ScriptedServer, call

POLICY = "Broken items are refunded in full."
ANSWER = f"{POLICY} I refunded $12.50 of order A-17."
VERDICTS = f'{{"verdicts": [{{"claim": 1, "verdict": "grounded", "quote": "{POLICY}"}}]}}'
NO_FORMAT = Raw({"error": {"message": "response_format is not supported"}}, status=400)


@tool(effect="mutating", risk="high", timeout=10)
def refund(order_id: str, cents: int) -> dict:
    """Refund part or all of an order."""
    return {"order_id": order_id, "refunded_cents": cents}


@pytest.mark.parametrize(
    "judging",
    [
        [{"claims": [POLICY]}, VERDICTS],
        [NO_FORMAT, NO_FORMAT, {"claims": [POLICY]}, VERDICTS],
        ["Let me see.", {"claims": [POLICY]}, f"```json\n{VERDICTS}\n```"],
    ],
    ids=["format honoured", "format refused", "format ignored"],
)
def test_a_refund_is_approved_judged_cited_and_replayed(tmp_path, judging):
    (tmp_path / "refunds.md").write_text(POLICY)
    with (
        ScriptedServer(call("refund", order_id="A-17", cents=1250), ANSWER, *judging) as server,
        Agent(
            model=Model("m", base_url=server.url),
            tools=[refund, "current_time"],
            knowledge=Knowledge(tmp_path / "refunds.md", index=tmp_path / "index"),
            store=tmp_path / "agent.db",
        ) as agent,
    ):
        turn = agent.run("Refund order A-17, which came broken", session="s1", user="u1")
        turn = agent.resume(turn.id, {approval.id: "approve" for approval in turn.pending}, by="u9")
    server.assert_finished()
    assert (turn.answer, [citation.source for citation in turn.citations]) == (ANSWER, ["refunds.md"])
    assert replay(turn.export(tmp_path / "case.zip")).matches
