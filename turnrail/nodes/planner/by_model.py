"""The router layer that asks a model."""

from typing import TYPE_CHECKING

from pydantic import Field

from turnrail.core.errors import UNREADABLE_REPLY, Fault
from turnrail.core.plan import PlanStep, Route
from turnrail.core.record import Record
from turnrail.core.states import Actor
from turnrail.nodes.planner.names import unknown_name
from turnrail.nodes.planner.projection import Routing

if TYPE_CHECKING:
    from turnrail.prompts.asking import Asker

_RECENT_CHARS = 400


class _Step(Record):
    goal: str
    tool: str | None = None
    required: bool = False


class _Reading(Record):
    intent: str
    skills: tuple[str, ...] = ()
    tools: tuple[str, ...] | None = None
    steps: tuple[_Step, ...] = Field(default=(), max_length=12)
    confidence: float = Field(ge=0, le=1)


async def ask_for_route(asker: "Asker", routing: Routing) -> Route:
    reading = await asker("routing_plan", _inputs(routing), _Reading)
    read_only = {tool.name: tool.read_only for tool in routing.tools}
    planned = [step.tool for step in reading.steps if step.tool]
    if problem := (
        unknown_name("tool", (*(reading.tools or ()), *planned), read_only)
        or unknown_name("skill", reading.skills, [skill.name for skill in routing.skills])
    ):
        raise Fault(UNREADABLE_REPLY, problem, Actor.LLM)
    # A guess made before any evidence is in may force a look-up, but never an action.
    steps = tuple(
        PlanStep(
            goal=step.goal,
            tool=step.tool or None,
            required=step.required and read_only.get(step.tool or "", False),
        )
        for step in reading.steps
    )
    of_skills = [name for skill in routing.skills if skill.name in reading.skills for name in skill.allows]
    return Route(
        intent=reading.intent,
        confidence=reading.confidence,
        # A reply that says nothing of tools hides none.
        candidates=None if reading.tools is None else tuple(dict.fromkeys((*reading.tools, *of_skills))),
        skills=reading.skills,
        steps=steps,
    )


def _inputs(routing: Routing) -> dict[str, object]:
    return {
        "message": routing.text,
        "recent": [
            {"question": each.question[:_RECENT_CHARS], "answer": (each.answer or "")[:_RECENT_CHARS]}
            for each in routing.recent
        ],
        "tools": [tool.model_dump() for tool in routing.tools],
        "skills": [{"name": skill.name, "description": skill.description} for skill in routing.skills],
    }
