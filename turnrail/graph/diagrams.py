"""Both machines as Mermaid, drawn from the code."""

from turnrail.core.states import Actor, State
from turnrail.graph.table import TABLE, TRANSITIONS

_COLOURS = {Actor.FSM: "#dbeafe", Actor.LLM: "#fde7c8", Actor.LANGGRAPH: "#dcfce7"}


def turn_diagram() -> str:
    lines = [f"{state}: {state} ({row.actor})" for state, row in TABLE.items()]
    lines.append(f"[*] --> {State.PLAN_TURN}")
    lines += [f"{source} --> {target or '[*]'}: {trigger}" for source, trigger, target in TRANSITIONS]
    for actor, colour in _COLOURS.items():
        states = ", ".join(state for state, row in TABLE.items() if row.actor is actor)
        lines += [f"classDef {actor} fill:{colour},color:#111", f"class {states} {actor}"]
    return "\n    ".join(["stateDiagram-v2", *lines])


def lifecycle_diagram() -> str:
    from turnrail.graph.lifecycle import Lifecycle

    return f"{Lifecycle:mermaid}".strip()
