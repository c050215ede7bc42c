"""The system text, which stays the same from turn to turn so that providers' caches hit."""

from dataclasses import dataclass
from typing import Any

from turnrail.core.setup import Setup
from turnrail.core.sizes import Size, framed_size, tool_size
from turnrail.core.turn import TurnState
from turnrail.prompts.fencing import Rendered
from turnrail.prompts.library import Prompts

_MAX_CACHED = 256


@dataclass(frozen=True, slots=True)
class Standing:
    text: str
    size: Size
    """With the tools' schemas, whether they go in the text or beside it."""


def standing(prompts: Prompts, setup: Setup, turn: TurnState, tools: tuple[str, ...]) -> Standing:
    plan = turn.planned
    key = (prompts, turn.request.locale, plan.skills, tools, plan.capabilities.native_tools)
    cache: dict[Any, Standing] = setup.memo.setdefault(Standing, {})
    found = cache.get(key)
    if found is None:
        if len(cache) >= _MAX_CACHED:  # a router can pick any subset of the tools
            cache.clear()
        found = cache[key] = _written(setup, *key)
    return found


def _written(
    setup: Setup, prompts: Prompts, locale: str, skills: tuple[str, ...], tools: tuple[str, ...], native: bool
) -> Standing:
    # The host wrote these, so they may name our tags.
    active = [
        {"name": skill.name, "description": skill.description, "instructions": Rendered(skill.instructions)}
        for skill in setup.skills
        if skill.name in skills and skill.instructions
    ]
    text: str = prompts.part("system", locale, instructions=Rendered(setup.instructions), skills=active)
    specs = [setup.specs[name] for name in tools]
    if specs:
        schemas = [] if native else [_lean(spec.declaration) for spec in specs]
        text += "\n\n" + prompts.part("tool_guidance", locale, schemas=schemas)
    return Standing(str(text), sum(map(tool_size, specs if native else ()), framed_size(text)))


def _lean(tool: dict[str, Any]) -> dict[str, Any]:
    """Without the keyword that every tool has: a local model pays for each token in time."""
    parameters = {key: value for key, value in tool["parameters"].items() if key != "additionalProperties"}
    return {**tool, "parameters": parameters}
