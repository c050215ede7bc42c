"""Replaying a turn offline."""

import os
from typing import Literal

from turnrail.agent.turn import Turn
from turnrail.core.background import apart
from turnrail.core.errors import InputError, NotFound
from turnrail.core.record import Record
from turnrail.core.turn import TurnState
from turnrail.graph.playback import play
from turnrail.prompts.library import load_sources
from turnrail.store.saver import BatchedSaver
from turnrail.trace.bundle import Bundle, read_bundle
from turnrail.trace.differences import Difference

Source = str | os.PathLike[str] | Bundle | Turn


class Replay(Record):
    schema_name: Literal["turnrail.replay.v1"] = "turnrail.replay.v1"
    matches: bool
    difference: Difference | None
    """The first one."""
    turn: Turn


def replay(
    source: Source, *, prompts: str | os.PathLike[str] | None = None, start: int | None = None
) -> Replay:
    """Run the real graph on a bundle or a stored turn. It calls no model or tool, and writes nothing.

    `prompts` is a folder of overrides to use instead of the recorded prompts. `start` is a checkpoint.
    """
    return apart(_replay(source, prompts, start))


async def _replay(source: Source, prompts: str | os.PathLike[str] | None, start: int | None) -> Replay:
    bundle = as_bundle(source)
    recording = bundle.recording
    state = None if start is None else await checkpoint(source if isinstance(source, Turn) else bundle, start)
    sources = None if prompts is None else load_sources(prompts)
    played = await play(recording, pins=bundle.pins, prompts=sources, start=state)
    difference = played.differences[0] if played.differences else None
    return Replay(matches=not difference, difference=difference, turn=Turn.of(played.states[-1], recording))


def as_bundle(source: Source) -> Bundle:
    """A stored turn is played as it is, unredacted."""
    if isinstance(source, Turn):
        return Bundle(recording=source.recording)
    if isinstance(source, str | os.PathLike):
        return read_bundle(source)
    if not isinstance(source, Bundle):
        raise InputError(f"Replay takes the path of a bundle, or a Turn, not {type(source).__name__}.")
    return source


async def checkpoint(source: Turn | Bundle, step: int) -> TurnState:
    """The turn as it was when that step began. What the store has no checkpoint of is played up to it."""
    if isinstance(source, Turn) and source.store:
        async for saved in BatchedSaver(source.store).alist({"configurable": {"thread_id": source.id}}):
            state: TurnState | None = saved.checkpoint["channel_values"].get("turn")
            if state and state.at and len(state.steps) == step:
                return state
    played = await play(source.recording)
    states = {len(state.steps): state for state in played.states if state.at}
    if step not in states:
        raise NotFound(f"The turn has checkpoints {min(states)} to {max(states)}, not {step}.")
    return states[step]
