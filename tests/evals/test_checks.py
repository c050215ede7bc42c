import pytest

from turnrail import Agent
from turnrail.evals import Case, Expect, check_case
from turnrail.testing import ScriptedModel


def test_a_number_is_not_contained_in_a_longer_one():
    agent = Agent(ScriptedModel("It is $34.00.", "It is $134.00."), store=":memory:")
    case = Case(name="price", question="How much?", expect=Expect(contains=("34.00",)))
    check_case(case, agent)
    with pytest.raises(AssertionError, match="contains"):
        check_case(case, agent)
