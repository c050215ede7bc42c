"""doctor."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Literal, NamedTuple

import click

from turnrail.cli.exits import Exit, leave
from turnrail.cli.options import Flags, agent_options, command_line, json_option, open_agent, store_command
from turnrail.cli.output import one_line, show, show_json
from turnrail.core.errors import TurnrailError

if TYPE_CHECKING:
    from turnrail.agent.runtime import Runtime

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


class Check(NamedTuple):
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str


@click.command()
@agent_options
@json_option
def doctor(flags: Flags, as_json: bool) -> None:
    """Check the agent, its model and its store, and say what to do next. Downloads and creates nothing."""
    from turnrail.agent.config import config_file

    source = flags.get("spec") or config_file(config=flags.get("config")) or "flags and defaults"
    with open_agent(flags) as agent:
        state, of_start = _try_start(agent.runtime)
        checks = [Check("agent", "ok", f"from {source}"), *of_start, *_store_checks(agent.store.url, flags)]
    problems = [check.detail for check in checks if check.status == "problem"]
    next_step = problems[0] if problems else command_line("chat", flags=flags)
    if as_json:
        show_json({"lifecycle": state, "checks": [check._asdict() for check in checks], "next": next_step})
    else:
        for check in checks:
            show(f"{check.status:<8}", fg=_COLOURS[check.status], nl=False)
            show(f"{check.name:<10}{one_line(check.detail)}")
        show(f"\nLifecycle: {state}\nNext: {one_line(next_step)}")
    leave(Exit.FAILED if problems else Exit.OK)


def _try_start(runtime: "Runtime") -> tuple[str, list[Check]]:
    """The lifecycle's state after starting models and tools. The store and the index are left alone."""
    from turnrail.core.background import wait
    from turnrail.graph.supervisor import Supervisor

    toolbox = runtime.toolbox
    supervisor = Supervisor(runtime.models, runtime.start_tools, toolbox.stop, lambda: None)
    names = ", ".join(model.capabilities.model for model in runtime.models)
    if remedy := supervisor.inspect():
        status: Literal["note", "problem"] = "note" if supervisor.state == "missing_model" else "problem"
        return supervisor.state, [Check("model", status, f"{names}: {remedy}")]
    try:
        wait(supervisor.start())
        checks = [
            Check("model", "ok", f"{names} passed the health check"),
            Check("tools", "ok", one_line(", ".join(toolbox.tools), 200) or "none"),
            *(Check("tools", "problem", problem) for problem in toolbox.problems.values()),
        ]
        return supervisor.state, checks
    except TurnrailError as error:
        return supervisor.state, [Check("start", "problem", str(error))]
    finally:
        wait(supervisor.stop())


def _store_checks(url: str, flags: Flags) -> Iterator[Check]:
    from turnrail.store import Store, approvals, ledger, turns

    if "://" not in url and not os.path.exists(os.path.expanduser(url)):
        yield Check("store", "ok", f"{url} is created by the first turn")
        return
    try:
        with closing(Store(url, create=False)) as store:
            open_work = {
                "approvals": ("approvals waiting: {}; see", len(store.read(approvals.pending))),
                "effects": ("side effects in doubt: {}; see", len(store.read(ledger.unknown))),
                "recover": ("turns running: {}; if their process died", len(store.read(turns.running))),
            }
    except TurnrailError as error:
        yield Check("store", "problem", str(error))
        return
    yield Check("store", "ok", store.backend.name)
    for command, (text, count) in open_work.items():
        if count:
            yield Check("store", "note", f"{text.format(count)}: {store_command(command, flags=flags)}")
