"""From a request and its route to the plan of a turn. Pure, so that replay can work it out again."""

from collections.abc import Collection, Iterable, Sequence

from turnrail.core.calls import CallStatus, Effect, Envelope, ToolSpec
from turnrail.core.errors import Fault, InputError
from turnrail.core.messages import Capabilities
from turnrail.core.plan import ExecutionPlan, PlanStep, Route, Skill, Strategy, TurnPlan
from turnrail.core.recording import Spans
from turnrail.core.setup import Setup
from turnrail.core.states import SpanName
from turnrail.core.turn import Request
from turnrail.nodes.planner.names import unknown_name

_INVALID_PLAN = "invalid_plan"


def check_tool_choice(require: Sequence[str], forbid: Sequence[str], tools: Collection[str]) -> None:
    """Refuse a caller's `require` and `forbid` when no turn could honour them."""
    if problem := _choice_problem(require, forbid, tools):
        raise InputError(problem)


def make_plan(
    request: Request, setup: Setup, capabilities: Capabilities, route: Route, span: Spans
) -> TurnPlan:
    with span(SpanName.ACTIVATE_SKILLS) as opened:
        # Unless a router picked some, every skill advises the model and none binds it: nobody has
        # judged that the message calls for one, and it may be small talk.
        picked = _picked_skills(route, setup)
        skills = tuple(skill.name for skill in (setup.skills if route.skills is None else picked))
        opened.set(skills=skills)
    with span(SpanName.PLAN_TOOLS) as opened:
        reasons = _required_tools(request, route, picked)
        required = tuple(reasons)
        forbidden = tuple(dict.fromkeys((*request.forbid, *route.forbidden)))
        if problem := _choice_problem(required, forbidden, setup.specs):
            raise Fault(_INVALID_PLAN, problem)
        # A caller who requires a tool has left nothing to ask about.
        clarify = route.clarify and not required
        candidates = () if clarify else _candidates(setup, route, picked, required, forbidden)
        opened.set(required=required, forbidden=forbidden, candidates=len(candidates))
    with span(SpanName.PLAN_EXECUTION) as opened:
        execution = _execution(_steps(route, reasons, candidates, setup), candidates)
        opened.set(strategy=execution.strategy.value, steps=len(execution.steps))
    return TurnPlan(
        capabilities=capabilities,
        intent=route.intent,
        required=required,
        forbidden=forbidden,
        candidates=candidates,
        skills=skills,
        clarify=clarify,
        execution=execution,
    )


def replan(plan: TurnPlan, envelopes: Iterable[Envelope]) -> TurnPlan:
    """The plan without the steps whose tool has just failed. The model decides what follows."""
    if not plan.execution.steps:
        return plan
    failed = {each.tool for each in envelopes if each.status is not CallStatus.OK and not each.invalid}
    steps = tuple(step for step in plan.execution.steps if step.tool not in failed)
    return plan.but(execution=_execution(steps, plan.candidates))


def _choice_problem(required: Sequence[str], forbidden: Sequence[str], tools: Collection[str]) -> str | None:
    for name in required:
        if name in forbidden:
            return f"The tool {name!r} is both required and forbidden; drop it from one of the two."
    return unknown_name("tool", (*required, *forbidden), tools)


def _picked_skills(route: Route, setup: Setup) -> tuple[Skill, ...]:
    if not route.skills:
        return ()
    if problem := unknown_name("skill", route.skills, [skill.name for skill in setup.skills]):
        raise Fault(_INVALID_PLAN, problem)
    return tuple(skill for skill in setup.skills if skill.name in route.skills)


def _required_tools(request: Request, route: Route, picked: Sequence[Skill]) -> dict[str, str]:
    """Each required tool, with who first required it."""
    reasons = dict.fromkeys(request.require, "request")
    for name in (*route.required, *(step.tool for step in route.steps if step.required and step.tool)):
        reasons.setdefault(name, f"router:{route.layer}")
    for skill in picked:
        for name in skill.requires:
            reasons.setdefault(name, f"skill:{skill.name}")
    return reasons


def _candidates(
    setup: Setup, route: Route, picked: Sequence[Skill], required: Sequence[str], forbidden: Sequence[str]
) -> tuple[str, ...]:
    """In the order of declaration, which keeps a provider's prompt cache warm."""
    planned = [step.tool for step in route.steps if step.tool]
    if problem := unknown_name("tool", (*planned, *(route.candidates or ())), setup.specs):
        raise Fault(_INVALID_PLAN, problem)
    names: Iterable[str] = setup.specs
    if route.candidates is not None:
        wanted = {*route.candidates, *planned, *required}
        names = [name for name in names if name in wanted]
    if picked and all(skill.allows for skill in picked):
        allowed = {*required, *(name for skill in picked for name in skill.allows)}
        names = [name for name in names if name in allowed]
    if forbidden:
        names = [name for name in names if name not in forbidden]
    return tuple(names)


def _steps(
    route: Route, reasons: dict[str, str], candidates: Sequence[str], setup: Setup
) -> tuple[PlanStep, ...]:
    """The router's steps, led by one for each required tool that they leave out."""
    if not candidates:
        return ()
    routed = [step for step in route.steps if step.tool is None or step.tool in candidates]
    covered = {step.tool for step in routed}
    added = [PlanStep(tool=name, reason=reason) for name, reason in reasons.items() if name not in covered]
    return tuple(
        _declared(step, setup.specs[step.tool], step.tool in reasons) if step.tool else step
        for step in (*added, *routed)
    )


def _declared(step: PlanStep, spec: ToolSpec, required: bool) -> PlanStep:
    """What a step may do follows from its tool's declaration, whatever a router said."""
    read_only = spec.effect is Effect.READ_ONLY
    args = step.args
    if args is None and required and read_only and not spec.parameters.get("properties"):
        args = {}
    return step.but(
        args=args, required=required, read_only=read_only, parallel_safe=read_only and spec.parallel
    )


def _execution(steps: tuple[PlanStep, ...], candidates: Sequence[str]) -> ExecutionPlan:
    if not candidates:
        return ExecutionPlan(strategy=Strategy.DIRECT_ANSWER)
    return ExecutionPlan(
        strategy=Strategy.PLAN_AND_EXECUTE if len(steps) > 1 else Strategy.REACT, steps=steps
    )
