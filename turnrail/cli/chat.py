"""chat."""

import shlex
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from turnrail.cli import edits
from turnrail.cli.options import Flags, agent_options, current_user, open_agent, turn_options
from turnrail.cli.output import note, one_line
from turnrail.cli.progress import follow
from turnrail.cli.results import explain, report, show_answer, show_request
from turnrail.core.errors import AlreadyDecided, InputError, SessionBusy

if TYPE_CHECKING:
    from turnrail.agent import Agent, Turn
    from turnrail.core.calls import Approval

_LATER = "later"
_ANSWERS = {"y": "approve", "yes": "approve", "n": "reject", "no": "reject", "l": _LATER, "later": _LATER}


@click.command()
@agent_options
@turn_options
def chat(flags: Flags, session: str | None, **options: Any) -> None:
    """Talk with the agent. Ctrl-C stops a turn; Ctrl-D or /exit leaves."""
    from turnrail.core.ids import new_id

    with suppress(ImportError):  # Line editing and history for `input`, where the platform has them.
        import readline  # noqa: F401

    session = session or new_id(12)
    with open_agent(flags) as agent:
        agent.start()
        note(f"Session {session}. Ctrl-C stops a turn; Ctrl-D leaves.", dim=True)
        if paused := _paused_turn(agent, session, options["user"]):
            _finish(agent, paused, flags)
        while (text := _message()) is not None:
            try:
                _finish(agent, follow(agent, agent.stream(text, session=session, **options)), flags)
            except (InputError, SessionBusy, AlreadyDecided) as error:
                note(f"error: {one_line(str(error))}", fg="red")
            except KeyboardInterrupt:  # It came before the turn's first event, or after its last.
                note()


def _paused_turn(agent: "Agent", session: str, user: str | None) -> "Turn | None":
    from turnrail.store import sessions

    row = agent.store.read(sessions.find, session)
    turn = agent.turn(row.open_turn) if row and row.open_turn and row.user == user else None
    return turn if turn and turn.pending else None


def _finish(agent: "Agent", turn: "Turn", flags: Flags) -> None:
    while turn.pending:
        approval = turn.pending[0]
        try:
            answer = _decision(approval)
        except KeyboardInterrupt:
            note()
            turn = agent.cancel(turn.id)
            break
        if answer == _LATER:
            report(turn, flags, as_json=False)  # This leaves the chat, with the commands that go on.
        turn = follow(agent, agent.stream_resume(turn.id, {approval.id: answer}, by=current_user()))
    show_answer(turn)
    explain(turn, flags)
    note(f"  turn {turn.id}: {' › '.join(turn.path)}\n", dim=True)


def _decision(approval: "Approval") -> Any:
    show_request(approval)
    _drop_typed_ahead()
    while (line := _read("Run it? [y]es, [n]o, [e]dit, [l]ater: ")) is not None:
        if line.lower() in _ANSWERS:
            return _ANSWERS[line.lower()]
        if line.lower() in ("e", "edit") and (edit := _read("Run it with (NAME=VALUE …, or JSON): ")):
            try:
                return (
                    edits.replaced(edit)
                    if edit[0] == "{"
                    else edits.changed(approval.args, shlex.split(edit))
                )
            except (InputError, ValueError) as error:
                note(f"error: {error}", fg="red")
    return _LATER


def _drop_typed_ahead() -> None:
    """A "yes" typed before the question was shown is no consent."""
    if sys.stdin.isatty() and sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _message() -> str | None:
    while True:
        try:
            line = _read("> ")
        except KeyboardInterrupt:
            note("\nCtrl-D or /exit leaves.", dim=True)
            continue
        if line != "":
            return None if line in ("/exit", "/quit") else line


def _read(prompt: str) -> str | None:
    """None at the end of input."""
    # `input` writes its prompt to stdout, which is kept for answers unless it is the terminal.
    on_screen = sys.stdin.isatty() and sys.stdout.isatty()
    if not on_screen:
        note(prompt, nl=False)
    try:
        return input(prompt if on_screen else "").strip()
    except EOFError:
        note()
        return None
