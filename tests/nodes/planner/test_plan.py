from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnrail.core.calls import CallStatus, Envelope, ToolSpec
from turnrail.core.errors import Fault
from turnrail.core.messages import Capabilities
from turnrail.core.plan import PlanStep, Route, Skill
from turnrail.core.setup import PromptSources, Setup
from turnrail.core.turn import Request
from turnrail.nodes.planner.plan import make_plan, replan

NOTHING = {"type": "object", "properties": {}}
AN_ID = {"type": "object", "properties": {"id": {"type": "string"}}}
SETUP = Setup(
    tools=(
        ToolSpec(name="clock", parameters=NOTHING, effect="read_only"),
        ToolSpec(name="order", parameters=AN_ID, effect="read_only", parallel=False),
        ToolSpec(name="refund", parameters=AN_ID),
        ToolSpec(name="reboot", parameters=NOTHING),
    ),
    skills=(
        Skill(name="refunds", allows=("refund",), requires=("order",)),
        Skill(name="tone", instructions="Be brief."),
    ),
    prompts=PromptSources(templates={}, catalogues={}),
)
EVERY = ("clock", "order", "refund", "reboot")


@contextmanager
def no_span(name):
    yield SimpleNamespace(set=lambda **attributes: None)


def plan(route=None, setup=SETUP, **request):
    asked = Request(text="hi", session="s", **request)
    return make_plan(asked, setup, Capabilities(model="m"), route or Route(), no_span)


def test_unrouted_skills_advise_and_neither_force_nor_hide_a_tool():
    made = plan()
    assert (made.skills, made.required, made.candidates) == (("refunds", "tone"), (), EVERY)
    assert (made.execution.strategy, made.execution.steps) == ("react", ())


def test_a_picked_skill_requires_its_tools_and_hides_the_rest():
    made = plan(Route(skills=("refunds",)))
    assert (made.skills, made.required, made.candidates) == (("refunds",), ("order",), ("order", "refund"))
    assert made.execution.steps[0].reason == "skill:refunds"


def test_a_picked_skill_that_lists_no_tools_hides_none():
    assert plan(Route(skills=("tone", "refunds"))).candidates == EVERY


def test_with_no_tool_to_offer_the_answer_is_direct():
    assert plan(Route(candidates=())).execution.strategy == "direct_answer"
    assert plan(forbid=EVERY).execution.strategy == "direct_answer"


def test_only_a_required_read_that_takes_no_arguments_is_made_ready_for_prefill():
    execution = plan(require=("clock", "order", "reboot")).execution
    assert execution.strategy == "plan_and_execute"
    assert [(step.tool, step.args, step.read_only, step.parallel_safe) for step in execution.steps] == [
        ("clock", {}, True, True),
        ("order", None, True, False),
        ("reboot", None, False, False),
    ]


def test_a_router_cannot_pass_an_action_off_as_a_read():
    step = PlanStep(tool="refund", args={"id": "A"}, required=True, read_only=True, parallel_safe=True)
    (planned,) = plan(Route(steps=(step,))).execution.steps
    assert (planned.read_only, planned.parallel_safe) == (False, False)


def test_a_step_with_a_forbidden_tool_is_dropped():
    steps = (PlanStep(tool="order"), PlanStep(tool="refund"), PlanStep(goal="Sum up"))
    assert [step.tool for step in plan(Route(steps=steps), forbid=["refund"]).execution.steps] == [
        "order",
        None,
    ]


def test_a_clarifying_turn_has_no_tools_unless_the_caller_required_one():
    asking, told = plan(Route(clarify=True)), plan(Route(clarify=True), require=["order"])
    assert (asking.clarify, asking.candidates) == (True, ())
    assert (told.clarify, told.candidates) == (False, EVERY)


@pytest.mark.parametrize(
    ("route", "asked", "message"),
    [
        (Route(forbidden=("order",)), {"require": ["order"]}, "'order' is both required and forbidden"),
        (Route(skills=("refunds",)), {"forbid": ["order"]}, "'order' is both required and forbidden"),
        (Route(forbidden=("refnud",)), {}, "no tool 'refnud'; did you mean 'refund'"),
        (Route(candidates=("zzz",)), {}, "no tool 'zzz'; choose from clock, order"),
        (Route(skills=("refund",)), {}, "no skill 'refund'; did you mean 'refunds'"),
    ],
)
def test_a_conflict_or_an_unknown_name_is_a_fault(route, asked, message):
    with pytest.raises(Fault, match=message):
        plan(route, **asked)


def test_a_failed_step_leaves_the_plan_but_bad_arguments_may_be_tried_again():
    made = plan(require=("order", "refund"))
    failed = Envelope(id="1", tool="order", status=CallStatus.FAILED)
    assert [step.tool for step in replan(made, [failed]).execution.steps] == ["refund"]
    assert replan(made, [failed.but(invalid=True)]) == made


names = st.lists(st.sampled_from(EVERY), max_size=3).map(tuple)


@given(names, names, names, st.none() | names, st.sampled_from([None, (), ("refunds",)]), st.booleans())
def test_the_model_sees_every_required_tool_and_no_forbidden_one(require, forbid, barred, shown, skills, ask):
    route = Route(forbidden=barred, candidates=shown, skills=skills, clarify=ask)
    required = {*require, *(["order"] if skills else [])}
    if required & {*forbid, *barred}:
        with pytest.raises(Fault, match="both"):
            plan(route, require=require, forbid=forbid)
        return
    made = plan(route, require=require, forbid=forbid)
    assert required == set(made.required) <= set(made.candidates)
    assert not {*forbid, *barred} & set(made.candidates)
