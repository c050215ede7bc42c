"""cancel, recover and prune."""

import time

import click

from turnrail.cli.options import (
    Flags,
    agent_options,
    json_option,
    open_agent,
    open_store,
    store_command,
    store_options,
)
from turnrail.cli.output import note, show, show_json, show_table


@click.command()
@click.argument("turn")
@agent_options
@json_option
def cancel(turn: str, flags: Flags, as_json: bool) -> None:
    """Stop TURN, named by its id or its session's, in whatever process it runs or waits."""
    with open_agent(flags, create=False) as agent:
        ended = agent.cancel(turn)
    show(ended.to_json() if as_json else f"Turn {ended.id} has ended: {ended.outcome}.")


@click.command()
@agent_options
@json_option
def recover(flags: Flags, as_json: bool) -> None:
    """Close the turns of processes that died. Paused turns stay paused, and nothing runs again."""
    from turnrail.store import turns

    with open_store(flags) as store:
        running = store.read(turns.running)
    closed = []
    if running:  # Most often none is, and the agent need not load.
        with open_agent(flags) as agent:
            closed = agent.recover()
    if as_json:
        show_json(closed)
    elif closed:
        show_table(("TURN", "SESSION", "OUTCOME"), ((turn.id, turn.session, turn.outcome) for turn in closed))
    else:
        note("No turn was left open by a dead process.", dim=True)
    if any(call.status == "unknown" for turn in closed for call in turn.calls):
        note(f"Some side effects may have run; see: {store_command('effects', flags=flags)}", fg="yellow")


@click.command()
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, 100_000),
    default=30,
    show_default=True,
    help="0 takes every turn that has ended.",
)
@store_options
@json_option
def prune(days: int, flags: Flags, as_json: bool) -> None:
    """Delete the recordings and checkpoints of old turns, which then cannot be traced or replayed.

    Conversations, approvals, the ledger, open turns and turns with an unknown effect all stay.
    """
    from turnrail.store import retention

    with open_store(flags) as store:
        count = store.write(retention.prune, time.time() - days * 86_400)
        store.compact()
    if as_json:
        show_json({"pruned": count})
    else:
        show(f"Turns pruned, older than {days} days: {count}")
