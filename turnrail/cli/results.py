"""Showing how a turn ended, and what to do next."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from turnrail.cli.exits import Exit, leave
from turnrail.cli.options import Flags, command_line, store_command
from turnrail.cli.output import note, one_line, show
from turnrail.core.states import Outcome

if TYPE_CHECKING:
    from turnrail.agent import Turn
    from turnrail.core.calls import Approval

_EXITS = {
    Outcome.COMMITTED: Exit.OK,
    Outcome.INTERRUPTED_COMMITTED: Exit.INTERRUPTED,
    Outcome.STOPPED: Exit.STOPPED,
    Outcome.FAILED: Exit.FAILED,
    None: Exit.PAUSED,
}


def report(turn: "Turn", flags: Flags, as_json: bool) -> None:
    """Show the turn, and leave with its exit code."""
    if as_json:
        show(turn.to_json())
    else:
        show_answer(turn)
    if turn.outcome is Outcome.COMMITTED:  # Every other ending names its turn below.
        note(f"  turn {turn.id}, session {turn.session}", dim=True)
    explain(turn, flags)
    leave(_EXITS[turn.outcome])


def show_answer(turn: "Turn") -> None:
    """Only the audited answer goes to stdout."""
    if turn.answer is not None:
        show(turn.answer)
    for citation in turn.citations:
        number = f"[{citation.number}] " if citation.number else ""
        place = ", ".join(filter(None, (citation.source, citation.location)))
        text = citation.text.removeprefix(citation.location.rpartition(" > ")[2] + "\n")  # Its own heading.
        note(f"  {number}{one_line(place)}: {one_line(text, 70)}", dim=True)


def explain(turn: "Turn", flags: Flags) -> None:
    """Say why there is no answer."""
    for approval in turn.pending:
        show_request(approval)
        note(f"  {command_line('approve', approval.id, flags=flags)}")
        note(f"  {command_line('reject', approval.id, flags=flags)}")
    if turn.outcome is Outcome.STOPPED:
        note(f"Stopped turn {turn.id}; nothing changed.", fg="yellow")
    elif error := turn.error:
        note(f"error: {one_line(error.message)} ({error.code}, by {error.actor}, turn {turn.id})", fg="red")
    if turn.outcome is Outcome.INTERRUPTED_COMMITTED:
        for call in turn.calls:
            if call.status == "unknown":
                settle = store_command("effects", flags=flags)
                note(f"{call_text(call.tool, call.args)} may have run; see: {settle}", fg="yellow")
            elif call.changed_world:
                note(f"{call_text(call.tool, call.args)} had already run ({call.status}).", fg="yellow")


def show_request(approval: "Approval") -> None:
    """The arguments are never cut short: they are what is being approved."""
    call = call_text(approval.tool, approval.args)
    note(f"Approval needed ({approval.effect}, {approval.risk} risk): {call}", fg="yellow", bold=True)
    if approval.warning:
        note(f"  Warning: {one_line(approval.warning)}", fg="red")
    if approval.problem:
        note(f"  The edit was refused: {one_line(approval.problem)}", fg="red")


def call_text(tool: str, args: Mapping[str, Any]) -> str:
    """Invisible characters are spelled out, so that an approver sees all that the tool will get."""
    text = f"{one_line(tool)} {json.dumps(args, ensure_ascii=False)}"
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
