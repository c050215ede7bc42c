"""checkpoints, replay and export."""

from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from turnrail.cli.exits import Exit, leave
from turnrail.cli.options import (
    Flags,
    agent_options,
    json_option,
    open_agent,
    open_stored_turn,
    open_turn,
    store_options,
)
from turnrail.cli.output import note, show, show_json, show_table

if TYPE_CHECKING:
    from turnrail.agent import Turn
    from turnrail.trace.bundle import Bundle


def _redacted_state(source: "Turn | Bundle", step: int) -> Any:
    import asyncio

    from turnrail.core.redaction import Redactor
    from turnrail.evals.replay import checkpoint

    return Redactor().value(asyncio.run(checkpoint(source, step)).model_dump(mode="json"))


@click.command()
@click.argument("turn")
@click.argument("checkpoint", type=click.IntRange(0), required=False)
@store_options
@json_option
def checkpoints(turn: str, checkpoint: int | None, flags: Flags, as_json: bool) -> None:
    """List the steps of TURN, an id or a bundle. With CHECKPOINT, show the state in which that step began."""
    from turnrail.graph.table import TABLE

    with open_turn(turn, flags) as source:
        if checkpoint is not None:
            show_json(_redacted_state(source, checkpoint))
            return
        recording = source.recording
    steps = [(step.state, step.trigger) for step in recording.turn.steps]
    waiting = [(recording.turn.at, None)] if recording.turn.at else []
    rows = [
        (index, state, TABLE[state].actor, trigger) for index, (state, trigger) in enumerate(steps + waiting)
    ]
    rows = rows[len(recording.origin.steps) :]
    headings = ("checkpoint", "state", "actor", "trigger")
    if as_json:
        show_json([dict(zip(headings, row, strict=True)) for row in rows])
    else:
        show_table([heading.upper() for heading in headings], rows)


@click.command()
@click.argument("turn")
@click.option("--from", "start", type=click.IntRange(0), metavar="CHECKPOINT", help="Begin at this step.")
@click.option("--prompts", metavar="FOLDER", help="Use these overrides instead of the recorded prompts.")
@click.option("--live", is_flag=True, help="Fork a new turn on the real model. Every effect asks again.")
@agent_options
@json_option
def replay(
    turn: str, start: int | None, prompts: str | None, live: bool, flags: Flags, as_json: bool
) -> None:
    """Run TURN, an id or a bundle, again on its recording. Exits 1 and names the first difference, if any."""
    with open_turn(turn, flags) as source:
        if live:
            _fork(source, start or 0, prompts, flags, as_json)
            return
        from turnrail.evals.replay import replay

        result = replay(source, prompts=prompts, start=start)
    if as_json:
        show_json(result)
    elif difference := result.difference:
        show(f"differs at checkpoint {difference.step} ({difference.state}), in {difference.what}", fg="red")
        show(f"  recorded: {difference.recorded!r}\n  replayed: {difference.replayed!r}")
    else:
        show(f"matches: {len(result.turn.path)} steps, {result.turn.outcome or 'paused'}", fg="green")
    if not result.matches:
        leave(Exit.FAILED)


def _fork(source: "Turn | Bundle", start: int, prompts: str | None, flags: Flags, as_json: bool) -> None:
    from turnrail.cli.results import report
    from turnrail.evals.fork import fork

    with open_agent(flags) as agent, closing(agent.variant(prompts=prompts) if prompts else agent) as forking:
        forked = fork(forking, source, start=start)
    note(f"forked as turn {forked.id}, in session {forked.session}", dim=True)
    report(forked, flags, as_json)


@click.command()
@click.argument("turn")
@click.argument("file", required=False)
@click.option("-o", "--output", metavar="FILE", help="The same as FILE.")
@store_options
@json_option
def export(turn: str, file: str | None, output: str | None, flags: Flags, as_json: bool) -> None:
    """Write TURN to FILE (by default TURN.zip), redacted, with all that it needs to replay."""
    with open_stored_turn(turn, flags) as stored:
        written = str(stored.export(file or output or f"{turn}.zip"))
    if as_json:
        show_json({"file": written, "turn": turn})
    else:
        show(written)
