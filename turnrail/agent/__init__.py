"""The public Agent, and the wiring of its parts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from turnrail.agent.agent import Agent
    from turnrail.agent.turn import Event, Turn

__all__ = ["Agent", "Event", "Turn"]


def __getattr__(name: str) -> Any:
    # On first use, so that a listing can read `config` without loading the agent.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'agent' if name == 'Agent' else 'turn'}"), name)
