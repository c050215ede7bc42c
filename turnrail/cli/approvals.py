"""approvals, approve and reject."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from turnrail.cli import edits
from turnrail.cli.options import (
    Flags,
    agent_options,
    by_option,
    command_line,
    current_user,
    json_option,
    open_agent,
    open_store,
    tool_names,
)
from turnrail.cli.output import local_time, note, one_line, show, show_json
from turnrail.cli.progress import follow
from turnrail.cli.results import call_text, report
from turnrail.core.errors import ConfigError, InputError

if TYPE_CHECKING:
    from turnrail.agent import Agent
    from turnrail.core.calls import Approval
    from turnrail.store import Tx

_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_reason_option = click.option("--reason", metavar="TEXT", help="Why, for the record.")


@click.command()
@agent_options
@json_option
def approvals(flags: Flags, as_json: bool) -> None:
    """List the calls that wait for a decision, oldest first."""
    from turnrail.store.approvals import pending

    with open_store(flags) as store:
        waiting = store.read(pending)
    if as_json:
        show_json(waiting)
        return
    for each in waiting:
        show(f"{each.id}  {call_text(each.tool, each.args)}")
        asked = f"asked {local_time(each.requested_at)} in turn {each.turn}, session {each.session}"
        whose = f"for user {each.user}; " if each.user else ""
        show(f"  {whose}{each.effect}, {each.risk} risk; {asked}", dim=True)
        if each.warning:
            show(f"  Warning: {one_line(each.warning)}", fg="red")
    note(
        f"Decide with: {command_line('approve', 'ID', flags=flags)}" if waiting else "Nothing is waiting.",
        dim=True,
    )


@click.command()
@_ids_argument
@click.option(
    "--set", "assignments", metavar="NAME=VALUE", multiple=True, help="Change an argument; repeatable."
)
@click.option("--args", metavar="JSON", help="Replace all the arguments.")
@by_option
@_reason_option
@agent_options
@json_option
def approve(ids: tuple[str, ...], assignments: tuple[str, ...], args: str | None, **rest: Any) -> None:
    """Run the calls with these approval ids, once, and finish their turn."""
    if args is None and not assignments:
        _decide(ids, lambda _: "approve", **rest)
        return
    if len(ids) > 1:
        raise click.UsageError("Edit one call at a time.")
    whole = None if args is None else edits.replaced(args)
    _decide(
        ids, lambda approval: edits.changed(approval.args if whole is None else whole, assignments), **rest
    )


@click.command()
@_ids_argument
@by_option
@_reason_option
@agent_options
@json_option
def reject(ids: tuple[str, ...], **rest: Any) -> None:
    """Refuse the calls with these approval ids. The model is told, and finishes the turn."""
    _decide(ids, lambda _: "reject", **rest)


def _decide(
    ids: Sequence[str],
    answer: Callable[["Approval"], Any],
    by: str | None,
    reason: str | None,
    flags: Flags,
    as_json: bool,
) -> None:
    with open_agent(flags, create=False) as agent:
        chosen = [agent.store.read(_approval_meant, name) for name in ids]
        if len({approval.turn for approval in chosen}) > 1:
            raise InputError("These approvals belong to different turns; decide one turn at a time.")
        _check_agent(agent, chosen[0])
        answers = {approval.id: answer(approval) for approval in chosen}
        turn = follow(
            agent, agent.stream_resume(chosen[0].turn, answers, by=by or current_user(), reason=reason)
        )
    for approval in turn.pending:
        if approval.id in answers and approval.problem:
            raise InputError(
                f"The edit was refused, and approval {approval.id} still waits: {approval.problem}"
            )
    report(turn, flags, as_json)


def _check_agent(agent: "Agent", approval: "Approval") -> None:
    """Before a model starts: with its flags forgotten, this would be the default agent and its download."""
    if approval.tool not in tool_names(agent, [approval.tool]):
        raise ConfigError(
            f"This agent has no tool {approval.tool!r}; give the --agent or --config that asked, "
            f"or cancel turn {approval.turn}."
        )


def _approval_meant(tx: "Tx", name: str) -> "Approval":
    """A turn's id will do if it has asked just once. Otherwise it could approve a call nobody has seen."""
    from turnrail.store.approvals import get, of_turn

    asked = of_turn(tx, name)
    if len(asked) > 1:
        raise InputError(f"Turn {name} has asked about several calls; give an id from `turnrail approvals`.")
    return asked[0] if asked else get(tx, name)
