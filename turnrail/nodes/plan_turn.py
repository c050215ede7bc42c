"""Decide which tools and skills the turn has."""

from turnrail.core.messages import Capabilities
from turnrail.core.plan import Route
from turnrail.core.states import SpanName, Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.model_calls import asker
from turnrail.nodes.planner.plan import make_plan
from turnrail.nodes.run import Move, Parts, Run

_NEUTRAL = Route()


async def plan_turn(run: Run, turn: TurnState) -> Move:
    tape, capabilities = run.tape, await snapshot(run)

    async def ask_router(parts: Parts) -> Route:
        assert parts.router
        return await parts.router.route(
            turn.request, run.setup, run.session.exchanges, lambda model: asker(run, turn, lambda _: model)
        )

    with tape.span(SpanName.ROUTE_INTENT) as span:
        route = await run.fetch(tape.key("route"), Route, ask_router) if run.setup.has_router else _NEUTRAL
        span.set(layer=route.layer, intent=route.intent, confidence=route.confidence)
        for note in route.notes:
            span.log("note", text=note)
    plan = make_plan(turn.request, run.setup, capabilities, route, tape.span)
    return Move(turn.but(plan=plan), Trigger.PLANNED)


async def snapshot(run: Run) -> Capabilities:
    with run.tape.span(SpanName.SNAPSHOT_CAPABILITIES) as span:
        key = run.tape.key("capabilities")
        capabilities = await run.tape.outside(key, Capabilities, lambda: run.world.parts.model.capabilities)
        span.set(model=capabilities.model, context_window=capabilities.context_window)
    return capabilities
