"""ask."""

import sys
from typing import Any

import click

from turnrail.cli.options import Flags, agent_options, json_option, open_agent, tool_names, turn_options
from turnrail.cli.progress import follow
from turnrail.cli.results import report


@click.command()
@click.argument("message", nargs=-1)
@agent_options
@turn_options
@click.option("--attach", "attachments", metavar="FILE", multiple=True, help="Image or file; repeatable.")
@click.option("--require", metavar="TOOL", multiple=True, help="Tool that must run; repeatable.")
@click.option("--forbid", metavar="TOOL", multiple=True, help="Tool that must not run; repeatable.")
@json_option
def ask(message: tuple[str, ...], flags: Flags, as_json: bool, **options: Any) -> None:
    """Answer MESSAGE, or else what is piped in. Only the audited answer goes to stdout."""
    from turnrail.nodes.planner.plan import check_tool_choice

    text = " ".join(message) if message not in ((), ("-",)) else _piped()
    with open_agent(flags) as agent:
        require, forbid = options["require"], options["forbid"]
        check_tool_choice(require, forbid, tool_names(agent, [*require, *forbid]))
        turn = follow(agent, agent.stream(text, **options))
    report(turn, flags, as_json)


def _piped() -> str:
    from turnrail.agent.requests import MAX_MESSAGE_CHARS

    if sys.stdin.isatty():
        raise click.UsageError("Give a message, or pipe one in.")
    try:
        return sys.stdin.read(MAX_MESSAGE_CHARS + 1).strip()
    except UnicodeDecodeError:
        raise click.UsageError("What was piped in is not text; send a file with --attach.") from None
