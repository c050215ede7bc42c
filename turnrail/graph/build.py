"""The LangGraph that the table compiles to."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from turnrail.core.states import State
from turnrail.core.turn import TurnState
from turnrail.graph.passage import Passage
from turnrail.graph.table import TABLE

Stepper = Callable[[State, Any, RunnableConfig], Awaitable[Command[Any]]]
"""Runs one node, given its state's name, the graph's values and the configuration."""

_PASSAGE = "__turnrail_passage"
"""The underscores keep it out of stored metadata."""
MAX_STEPS = 10_000
"""The turn's own limits end it long before LangGraph's."""


class Values(TypedDict):
    turn: TurnState


def build_graph(step: Stepper, values: type = Values, **schemas: Any) -> StateGraph[Any, Any, Any, Any]:
    graph: StateGraph[Any, Any, Any, Any] = StateGraph(values, **schemas)
    for state, row in TABLE.items():
        edges: dict[str, list[str]] = {}
        for trigger, target in row.moves.items():
            edges.setdefault(node_name(target), []).append(trigger.value)
        graph.add_node(
            state.value,
            _node(partial(step, state)),
            metadata={"actor": row.actor.value, "phase": row.phase},
            destinations={target: ", ".join(triggers) for target, triggers in edges.items()},
        )
    return graph.add_edge(START, State.PLAN_TURN.value)


def _node(step: Callable[[Any, RunnableConfig], Awaitable[Command[Any]]]) -> Any:
    async def node(values: Any, config: RunnableConfig) -> Any:
        return await step(values, config)

    return node


def node_name(state: State | None) -> str:
    return state.value if state else END


def configured(passage: Passage) -> RunnableConfig:
    """The configuration under which `step_passage` runs this passage. Each turn is its own thread."""
    return {"configurable": {"thread_id": passage.turn.id, _PASSAGE: passage}, "recursion_limit": MAX_STEPS}


def passage_of(config: RunnableConfig) -> Passage:
    passage: Passage = config["configurable"][_PASSAGE]
    return passage


async def step_passage(state: State, values: Values, config: RunnableConfig) -> Command[Any]:
    passage = passage_of(config)
    # A turn that enters midway, to be recovered or resumed without its checkpoints, is sent on to its state.
    turn = await passage.advance() if passage.turn.at is state else passage.turn
    return Command(update={"turn": turn}, goto=node_name(turn.at))
