import pytest

from turnrail.core.calls import CallStatus, Envelope
from turnrail.core.errors import InvariantViolation
from turnrail.core.outcomes import check_outcome
from turnrail.core.states import Actor, Outcome, State, Trigger
from turnrail.core.turn import Attempt, Request, TurnError, TurnState
from turnrail.core.verdict import Verdict
from turnrail.graph.build import build_graph, node_name, step_passage
from turnrail.graph.table import TABLE, TRANSITIONS, next_state


def test_the_langgraph_has_exactly_the_tables_states_actors_and_moves():
    drawn = build_graph(step_passage).compile().get_graph()
    actors = {name: node.metadata["actor"] for name, node in drawn.nodes.items() if node.metadata}
    assert actors == {state: TABLE[state].actor for state in State}
    moves = {(source, node_name(target)) for source, _, target in TRANSITIONS}
    assert {(edge.source, edge.target) for edge in drawn.edges} == {("__start__", "plan_turn"), *moves}


def test_only_a_passed_audit_leads_to_a_commit():
    into = [(source, trigger) for source, trigger, target in TRANSITIONS if target is State.COMMIT_TURN]
    assert into == [(State.AUDIT_ANSWER, Trigger.AUDIT_PASSED)]


def test_a_move_outside_the_table_raises():
    with pytest.raises(InvariantViolation):
        next_state(State.GENERATE_OR_TOOL, Trigger.AUDIT_PASSED)


GOOD = TurnState(
    id="t",
    request=Request(text="Hi", session="s"),
    started_at=0,
    at=State.COMMIT_TURN,
    draft="Hello.",
    attempts=(Attempt(draft="Hello.", verdict=Verdict()),),
    outcome=Outcome.COMMITTED,
)
ERROR = TurnError(code="broke", actor=Actor.FSM, message="")
UNKNOWN = (Envelope(id="c", tool="pay", status=CallStatus.UNKNOWN, changed_world=True),)


@pytest.mark.parametrize(
    ("changes", "written"),
    [
        ({"draft": "Edited after the audit."}, True),
        ({"attempts": ()}, True),
        ({"error": ERROR}, True),
        ({"prefilled": UNKNOWN}, True),
        ({}, False),
        ({"outcome": Outcome.FAILED, "error": ERROR, "prefilled": UNKNOWN}, False),
        ({"outcome": Outcome.FAILED, "error": ERROR}, True),
        ({"outcome": Outcome.STOPPED, "error": ERROR}, False),
    ],
)
def test_an_outcome_that_does_not_hold_raises(changes, written):
    check_outcome(GOOD, session_written=True)
    with pytest.raises(InvariantViolation):
        check_outcome(GOOD.but(**changes), written)
