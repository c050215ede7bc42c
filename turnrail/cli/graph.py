"""graph."""

import click

from turnrail.cli.options import json_option
from turnrail.cli.output import show, show_json


@click.command()
@click.argument("machine", type=click.Choice(["turn", "lifecycle"]), required=False)
@json_option
def graph(machine: str | None, as_json: bool) -> None:
    """Draw one machine as Mermaid, or both as Markdown, from the code that runs them."""
    from turnrail.graph.diagrams import lifecycle_diagram, turn_diagram

    drawn = {
        name: draw()
        for name, draw in {"turn": turn_diagram, "lifecycle": lifecycle_diagram}.items()
        if machine in (name, None)
    }
    if as_json:
        show_json(drawn)
    elif machine:
        show(drawn[machine])
    else:
        show("\n\n".join(f"## {name.title()}\n\n```mermaid\n{text}\n```" for name, text in drawn.items()))
