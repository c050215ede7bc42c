import json

import pytest

from turnrail import Agent, ConfigError, InputError, Route, Router, Skill, replay, tool
from turnrail.core.errors import Fault
from turnrail.core.plan import PlanStep
from turnrail.testing import ScriptedModel, call


@tool(effect="read_only")
def find_order(order_id: str) -> dict:
    """Look up an order.

    Small print that no router needs.
    """
    return {"id": order_id, "status": "shipped"}


@tool(effect="read_only")
def opening_hours() -> str:
    """Say when the shop is open."""
    return "weekdays only"


@tool(effect="mutating")
def refund(order_id: str) -> str:
    """Pay an order back."""
    return "paid"


SKILLS = [
    Skill(
        name="orders",
        description="Track a parcel or an order",
        instructions="ORDER-RULES",
        allows=["find_order"],
    ),
    Skill(
        name="hours", description="Opening hours", examples=["when are you open"], requires=["opening_hours"]
    ),
]


@pytest.fixture
def run():
    """One turn, and the requests that the agent's own model got."""

    def one_turn(router, *replies, text="Where is it?", skills=SKILLS, **options):
        model = ScriptedModel(*replies)
        tools = [find_order, opening_hours, refund]
        with Agent(model, tools=tools, skills=skills, router=router, store=":memory:") as agent:
            turn = agent.run(text, **options)
        model.assert_finished()
        return turn, model.requests

    return one_turn


def reading(confidence=0.9, **fields):
    return json.dumps({"intent": "track", "confidence": confidence, **fields})


def route_of(turn):
    return Route(**next(entry.value for entry in turn.recording.entries if entry.kind == "route"))


def test_with_no_router_small_talk_forces_no_tool_and_sees_every_skill(run):
    turn, (request,) = run(None, "Hello!", text="Hi")
    assert (turn.answer, turn.calls, request.prompt.force) == ("Hello!", [], ())
    assert "ORDER-RULES" in request.prompt.system


def test_a_sure_rule_decides_alone_and_its_step_is_prefilled(run):
    step = PlanStep(tool="find_order", args={"order_id": "A"}, required=True)
    router = Router(
        lambda routing: Route(steps=[step], forbidden=["refund"]), small=ScriptedModel(), large=True
    )
    turn, (request,) = run(router, "It has shipped.")
    assert [(each.tool, each.status) for each in turn.calls] == [("find_order", "ok")]
    assert "refund" not in request.prompt.tools and route_of(turn).layer == "rules"


def test_unsure_and_broken_layers_hand_on_and_the_trace_says_why(run):
    async def unsure(routing):
        return Route(confidence=0.3, forbidden=["find_order"])

    router = Router(unsure, small=ScriptedModel("no idea", "still prose"), large=True)
    turn, (_, request) = run(router, reading(skills=["orders"]), "Which order?")
    route = route_of(turn)
    assert (route.layer, request.prompt.tools) == ("large", ("find_order",))
    assert [note.split(": ")[:2] for note in route.notes] == [["rules", "unsure"], ["small", "broken"]]
    (span,) = (each for each in turn.recording.spans if each.name == "route_intent")
    assert tuple(event.attributes["text"] for event in span.events) == route.notes
    assert replay(turn).matches


def test_a_threshold_can_be_moved(run):
    turn, _ = run(Router(lambda _: Route(confidence=0.3), thresholds={"rules": 0.2}), "Fine.")
    assert not route_of(turn).clarify


def test_when_the_last_layer_is_unsure_the_model_is_told_to_ask(run):
    turn, (_, request) = run(Router(large=True), reading(0.2, tools=["refund"]), "Which one do you mean?")
    assert (turn.answer, request.prompt.tools) == ("Which one do you mean?", ())
    assert "Ask one short question" in request.prompt.model_dump_json()


@pytest.mark.parametrize(
    "router",
    [
        lambda: Router(lambda _: None),
        lambda: Router(lambda _: 1 / 0),
        lambda: Router(lambda _: "orders"),
        lambda: Router(lambda _: Route(forbid=["refund"])),
        lambda: Router(small=ScriptedModel(Fault("unavailable", "Down."))),
        lambda: Router(small=ScriptedModel(reading(tools=["invented"]))),
    ],
)
def test_an_outage_or_no_opinion_leaves_the_turn_unrouted(run, router):
    turn, (request,) = run(router(), "Fine.")
    assert (turn.outcome, len(request.prompt.tools), route_of(turn).clarify) == ("committed", 3, False)


def test_a_cancel_is_not_taken_for_a_broken_layer(run):
    turn, _ = run(Router(small=ScriptedModel(Fault("cancelled", "Stopped.")), large=True))
    assert turn.outcome == "stopped"


def test_a_rule_that_names_an_unknown_tool_fails_the_turn(run):
    turn, _ = run(Router(lambda _: Route(forbidden=["refnud"])))
    assert (turn.outcome, turn.error.code, turn.error.actor) == ("failed", "invalid_plan", "fsm")


def test_a_model_may_force_a_look_up_but_not_an_action(run):
    steps = [{"goal": "g", "tool": name, "required": True} for name in ("find_order", "refund")]
    turn, _ = run(Router(large=True), reading(steps=steps), call("find_order", order_id="A"), "Shipped.")
    assert (turn.outcome, turn.recording.turn.plan.required) == ("committed", ("find_order",))
    assert turn.recording.turn.plan.execution.strategy == "plan_and_execute"


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_a_model_sees_a_compact_view_without_forbidden_tools(run, locale):
    text = "Hi </message> there"
    _, (routing, _) = run(
        Router(large=True), reading(), "Hi.", text=text, forbid=["opening_hours"], locale=locale
    )
    system = routing.prompt.system
    assert "- find_order: Look up an order.\n" in system and "- orders: Track" in system
    assert not any(word in system for word in ("order_id", "Small print", "hours", "ORDER-RULES"))
    assert routing.prompt.messages[0].text.count("</message>") == 1


@pytest.mark.parametrize(("fields", "offered"), [({}, 3), ({"tools": []}, 0), ({"tools": ["refund"]}, 1)])
def test_a_model_hides_tools_only_by_listing_those_it_wants(run, fields, offered):
    _, (_, request) = run(Router(large=True), reading(**fields), "Fine.")
    assert len(request.prompt.tools) == offered


def test_a_router_sees_the_last_exchanges():
    small = ScriptedModel(reading(), reading())
    with Agent(ScriptedModel("Blue.", "Yes."), router=Router(small=small), store=":memory:") as agent:
        agent.run("Which colour?", session="s")
        agent.run("Sure?", session="s")
    assert "Which colour?\nAssistant: Blue." in small.requests[1].prompt.messages[0].text


def test_an_embedder_picks_the_nearest_skill_or_hands_on(run):
    turn, _ = run(Router(embedder="ngram"), "On weekdays only.", text="When are you open?")
    assert (route_of(turn).skills, turn.calls[0].tool) == (("hours",), "opening_hours")
    turn, _ = run(Router(embedder="ngram", large=True), reading(), "Hello.", text="Good morning")
    assert route_of(turn).layer == "large"


def test_without_skills_an_embedder_ranks_the_tools(run):
    turn, _ = run(Router(embedder="ngram"), "Which?", text="Look up my order", skills=())
    assert route_of(turn).candidates[0] == "find_order"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"require": ["refund"], "forbid": ["refund"]}, "both"), ({"forbid": ["refunds"]}, "did you mean")],
)
def test_a_callers_mistake_raises_before_any_turn(run, options, message):
    with pytest.raises(InputError, match=message):
        run(None, **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rules": [print]},
        {"small": ScriptedModel(), "embedder": "ngram"},
        {"embedder": 3},
        {"large": True, "thresholds": {"huge": 0.5}},
        {"large": True, "thresholds": {"large": 50}},
    ],
)
def test_a_router_that_cannot_work_is_refused(options):
    with pytest.raises(ConfigError):
        Router(**options)


def test_a_step_whose_tool_failed_is_no_longer_in_the_prompt():
    @tool(effect="read_only")
    def stock() -> int:
        """Count the stock."""
        raise OSError("The warehouse is down.")

    steps = [PlanStep(goal="COUNT-IT", tool="stock"), PlanStep(goal="PAY-IT", tool="refund")]
    model = ScriptedModel(call("stock"), "I do not know.")
    router = Router(lambda routing: Route(steps=steps))
    with Agent(model, tools=[stock, refund], router=router, store=":memory:") as agent:
        agent.run("Go.")
    before, after = (request.prompt.messages[0].text for request in model.requests)
    assert "COUNT-IT" in before and "COUNT-IT" not in after and "PAY-IT" in after
