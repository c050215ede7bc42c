"""The entry point that graphs.json names.

`graph` serves the agent that TURNRAIL_AGENT names, or else the one in turnrail.toml. `serve(agent)` gives the
graph of any agent, for a server configuration of your own.
"""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from turnrail.agent.agent import Agent
from turnrail.agent.config import load_agent
from turnrail.graph.build import MAX_STEPS, build_graph
from turnrail.server.steps import ServedSteps
from turnrail.server.thread import Conversation, ThreadValues


def serve(agent: Agent | Callable[[], Agent], *, user: str | None = None, groups: Sequence[str] = ()) -> Any:
    """The 11-state graph with `messages` in and out. A function is called when the first turn needs it.

    `user` and `groups` stand for every caller whom the server has not authenticated, as in development.
    """
    steps = ServedSteps(agent if callable(agent) else lambda: agent, user, groups)
    built = build_graph(steps.step, ThreadValues, input_schema=Conversation)
    return built.compile(name="turnrail").with_config(recursion_limit=MAX_STEPS)


def _configured_agent() -> Agent:
    # `turnrail studio` passes its flags on in TURNRAIL_AGENT_OPTIONS.
    flags = json.loads(os.environ.get("TURNRAIL_AGENT_OPTIONS", "{}"))
    return load_agent(**{"spec": os.environ.get("TURNRAIL_AGENT")} | flags)


graph = serve(_configured_agent, **json.loads(os.environ.get("TURNRAIL_STUDIO_CALLER", "{}")))
