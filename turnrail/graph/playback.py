"""Running the real graph on a recording."""

import asyncio
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.types import Command

from turnrail.core.recording import Recording
from turnrail.core.setup import PromptSources
from turnrail.core.states import State
from turnrail.core.turn import TurnState
from turnrail.graph.build import Values, build_graph, configured, passage_of, step_passage
from turnrail.graph.passage import Passage
from turnrail.nodes.run import Run
from turnrail.prompts.library import Prompts
from turnrail.trace.differences import Difference, first_difference
from turnrail.trace.player import Player


class Played(NamedTuple):
    states: list[TurnState]
    """The state before each step that was played, and then the last."""
    differences: list[Difference]
    """In the order of the steps."""
    digests: dict[str, str]
    """What each decision that differed came to, by its key."""


async def play(
    recording: Recording,
    *,
    pins: Mapping[str, str] | None = None,
    prompts: PromptSources | None = None,
    start: TurnState | None = None,
) -> Played:
    """Play from `start` or from the beginning, with the recorded prompts or with others."""
    player = Player(recording.entries, pins or {})
    turn = start or recording.origin
    setups = {step: setup.but(prompts=prompts or setup.prompts) for step, setup in recording.setups.items()}
    run = Run(setups[0], _prompts(setups[0].prompts.json_bytes()), recording.session, player, lambda _: None)
    run.usage = turn.usage
    passage = Passage(run, turn)
    states = [turn]

    def before_step() -> bool:
        step = len(passage.turn.steps)
        run.setup = setups[max(first for first in setups if first <= step)]
        run.prompts = _prompts(run.setup.prompts.json_bytes())
        if step > len(states[-1].steps):
            states.append(passage.turn)
        # A turn that is still paused has nothing more to play.
        return recording.turn.at is None or step < len(recording.turn.steps)

    config = configured(passage)
    config["configurable"]["__before_step"] = before_step

    async def detached() -> None:
        var_child_runnable_config.set(None)
        await _graph().ainvoke({"turn": turn}, config)

    await asyncio.create_task(detached())
    before_step()
    differences = [*player.differences, *_turn_differences(recording.turn, passage.turn)]
    return Played(states, sorted(differences, key=lambda each: each.step), player.digests)


@cache
def _graph() -> Any:
    async def step(state: State, values: Values, config: RunnableConfig) -> Command[Any]:
        if not config["configurable"]["__before_step"]():
            return Command(update={"turn": passage_of(config).turn})
        return await step_passage(state, values, config)

    return build_graph(step).compile(name="turnrail")


@lru_cache(maxsize=8)
def _prompts(sources: bytes) -> Prompts:
    return Prompts(PromptSources.model_validate_json(sources))


def _turn_differences(recorded: TurnState, played: TurnState) -> list[Difference]:
    for index, (then, now) in enumerate(zip(recorded.steps, played.steps, strict=False)):
        if then != now:
            return [Difference.of(index, then.state, "trigger", then.trigger, now.trigger)]
    last = len(recorded.steps) - 1
    found = first_difference(_result(recorded), _result(played))
    return [Difference.of(last, recorded.steps[last].state, *found)] if found else []


def _result(turn: TurnState) -> dict[str, Any]:
    return {
        "steps": len(turn.steps),
        "outcome": turn.outcome,
        "error": turn.error and [turn.error.code, turn.error.actor],
        "calls": [[each.tool, each.args, each.status] for each in turn.envelopes],
        "pending": [[each.tool, each.args] for each in turn.pending],
        "answer": turn.draft,
    }
