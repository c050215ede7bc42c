import pytest

from turnrail import Agent
from turnrail.evals import Case, Expect, check_case
from turnrail.testing import ScriptedModel


@pytest.mark.parametrize(
    ("wanted", "same", "longer"),
    [("34.00", "34.00", "134.00"), ("34", "34.00", "34.50"), ("34", "34", "34,000")],
)
def test_a_number_is_not_contained_in_a_longer_one(wanted, same, longer):
    agent = Agent(ScriptedModel(f"It is ${same}.", f"It is ${longer}."), store=":memory:")
    case = Case(name="price", question="How much?", expect=Expect(contains=(wanted,)))
    check_case(case, agent)
    with pytest.raises(AssertionError, match="contains"):
        check_case(case, agent)
