"""sessions."""

import sys
from typing import TYPE_CHECKING, Any

import click

from turnrail.cli.options import Flags, json_option, open_store, store_options
from turnrail.cli.output import local_time, note, one_line, show, show_json, show_table
from turnrail.cli.results import call_text

if TYPE_CHECKING:
    from turnrail.store import Store
    from turnrail.store.sessions import SessionRow


@click.command()
@click.argument("action", type=click.Choice(["list", "show", "delete"]), default="list")
@click.argument("session", required=False)
@click.option("--user", metavar="ID", help="List this user's only.")
@click.option(
    "--limit",
    type=click.IntRange(1, 2**31),
    metavar="N",
    default=50,
    show_default=True,
    help="The latest so many.",
)
@click.option("--yes", "-y", is_flag=True, help="Delete without asking.")
@store_options
@json_option
def sessions(
    action: str, session: str | None, user: str | None, limit: int, yes: bool, flags: Flags, as_json: bool
) -> None:
    """List sessions, show the conversation of SESSION, or delete it with all its turns and records."""
    if (session is None) != (action == "list"):
        raise click.UsageError(f"`{action}` takes {'no' if session else 'a'} session id.")
    with open_store(flags) as store:
        if session is None:
            _list(store, user, limit, as_json)
        elif action == "show":
            _show(store, session, limit, as_json)
        else:
            _delete(store, session, yes, as_json)


def _summary(row: "SessionRow") -> dict[str, Any]:
    state = "idle" if row.open_turn is None else "running" if row.holder else "paused"
    fields = {name: getattr(row, name) for name in ("id", "user", "length", "open_turn", "updated_at")}
    return fields | {"state": state}


def _list(store: "Store", user: str | None, limit: int, as_json: bool) -> None:
    from turnrail.store.sessions import latest

    found = [_summary(row) for row in store.read(latest, limit, user)]
    if as_json:
        show_json(found)
    elif found:
        rows = (
            (each["id"], each["user"], each["length"], each["state"], local_time(each["updated_at"]))
            for each in found
        )
        show_table(("SESSION", "USER", "TURNS", "STATE", "UPDATED"), rows)
    else:
        note("There are no sessions.", dim=True)


def _show(store: "Store", session: str, limit: int, as_json: bool) -> None:
    from turnrail.store import turns
    from turnrail.store.sessions import exchanges, get

    row = store.read(get, session)
    kept = store.read(exchanges, session, max(0, row.length - limit))
    # Failed, stopped and open turns are no part of the conversation, but their ids lead to their traces.
    written = ("committed", "interrupted_committed")
    others = [each for each in store.read(turns.of_session, session, limit) if each.status not in written]
    if as_json:
        other_turns = [{"id": each.id, "status": each.status, "question": each.question} for each in others]
        show_json(_summary(row) | {"exchanges": kept, "other_turns": other_turns})
        return
    for exchange in kept:
        show(f"turn {exchange.turn}", dim=True)
        show(f"> {exchange.question}", bold=True)
        for call in (envelope for each in exchange.rounds for envelope in each.envelopes):
            show(f"  {one_line(call_text(call.tool, call.args), 120)} → {call.status}", dim=True)
        show(f"{exchange.answer or f'(interrupted: {exchange.error})'}\n")
    if others:
        show_table(
            ("OTHER TURN", "STATUS", "MESSAGE"), ((each.id, each.status, each.question) for each in others)
        )


def _delete(store: "Store", session: str, yes: bool, as_json: bool) -> None:
    from turnrail.store.retention import delete_session
    from turnrail.store.sessions import get

    row = store.read(get, session)
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("A session cannot be brought back; add --yes to delete it.")
        click.confirm(
            f"Delete session {session!r} and its {row.length} turns for good?", abort=True, err=True
        )
    store.write(delete_session, session)
    if as_json:
        show_json({"deleted": session})
    else:
        show(f"Deleted session {session}.")
