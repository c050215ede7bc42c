"""Options that commands share, and the agent and store that they name."""

import getpass
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from turnrail.agent import Agent, Turn
    from turnrail.store import Store
    from turnrail.trace.bundle import Bundle

Flags = dict[str, Any]
"""The shared options that were given, as keyword arguments of `load_agent`."""

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
by_option = click.option("--by", metavar="NAME", help="Who decides, for the record.  [default: your login]")

# By the keyword of `load_agent`: the flag, its value and its help.
_FLAGS = {
    "spec": ("--agent", "MODULE:ATTR", "Your own Agent, as module:attr or path.py:attr."),
    "config": ("--config", "FILE", "Settings file.  [default: turnrail.toml, if there]"),
    "store": ("--store", "FILE|URL", "SQLite file or PostgreSQL URL.  [default: turnrail.db]"),
    "docs": ("--docs", "PATH", "File or folder to answer from; repeatable."),
    "index": ("--index", "FOLDER", "Index to answer from, as `ingest` writes it."),
    "model": ("--model", "NAME", "An endpoint's model, or local:ID.  [default: the embedded model]"),
    "base_url": ("--base-url", "URL", "OpenAI-compatible endpoint; its key goes in TURNRAIL_API_KEY."),
    "instructions": ("--instructions", "TEXT", "What the agent is for."),
    "tools": ("--tool", "NAME", "Built-in tool to turn on; repeatable."),
}
_REPEATABLE = ("docs", "tools")
_OF_STORE = ("spec", "config", "store")


def _flag_options(*names: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**params: Any) -> None:
            flags = {name: value for name in names if (value := params.pop(name))}
            command(flags=flags, **params)

        decorated: Command = with_flags
        for name in reversed(names):
            flag, value, text = _FLAGS[name]
            option = click.option(flag, name, metavar=value, help=text, multiple=name in _REPEATABLE)
            decorated = option(decorated)
        return decorated

    return decorate


def turn_options(command: Command) -> Command:
    """Passes `session`, `user`, `groups` and `locale`, as a turn takes them."""
    for option in (
        click.option("--locale", metavar="CODE", help="Language of the prompts, such as zh."),
        click.option(
            "--group", "groups", metavar="NAME", multiple=True, help="The user's access group; repeatable."
        ),
        click.option("--user", metavar="ID", help="Who is asking. A session belongs to one user."),
        click.option("--session", metavar="ID", help="Session to go on with.  [default: a new one]"),
    ):
        command = option(command)
    return command


agent_options = _flag_options(*_FLAGS)
"""Passes `flags`, for `open_agent`."""


def store_options(command: Command) -> Command:
    """Passes `flags`, for `open_store`."""
    return unused_options(*_FLAGS.keys() - _OF_STORE)(_flag_options(*_OF_STORE)(command))


def unused_options(*names: str) -> Callable[[Command], Command]:
    """Agent flags that a command has no use for. It takes them, so that one set suits every command."""

    def decorate(command: Command) -> Command:
        for name in names:
            command = click.option(_FLAGS[name][0], hidden=True, expose_value=False)(command)
        return command

    return decorate


def command_line(*words: str, flags: Flags) -> str:
    """A command to paste into a shell, on the same agent as these flags."""
    given = (
        word
        for name, value in flags.items()
        for each in (value if name in _REPEATABLE else (value,))
        for word in (_FLAGS[name][0], each)
    )
    return shlex.join([*_program(), *words, *given])


def store_command(*words: str, flags: Flags) -> str:
    """The same, for a command that takes only `store_options`."""
    return command_line(*words, flags=_of_store(flags))


def _of_store(flags: Flags) -> Flags:
    return {name: flags[name] for name in _OF_STORE if name in flags}


def _program() -> list[str]:
    """`turnrail` is not on the path of someone who ran it out of a virtual environment."""
    if shutil.which("turnrail"):
        return ["turnrail"]
    return [sys.argv[0]] if Path(sys.argv[0]).stem == "turnrail" else [sys.executable, "-m", "turnrail"]


def current_user() -> str | None:
    """Who decides, unless --by says."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return None


@contextmanager
def open_agent(flags: Flags, *, create: bool = True) -> Iterator["Agent"]:
    """The agent, closed afterwards. Its first turn starts it. With `create=False` its store must exist."""
    from turnrail.agent.config import load_agent
    from turnrail.store import Store

    with redirect_stdout(sys.stderr):  # What the user's module prints is no result.
        agent = load_agent(**flags)
    if not create:
        with closing(Store(agent.store.url, create=False)) as store:
            store.open()
    with closing(agent):
        yield agent


def tool_names(agent: "Agent", sought: Iterable[str]) -> Collection[str]:
    """Without starting the agent, which makes a store and may download a model."""
    from turnrail.core.background import wait

    if set(sought) - agent.tools.keys():  # An MCP server's tools are known once it has been listed.
        wait(agent.runtime.toolbox.start())
        wait(agent.runtime.toolbox.stop())
    return agent.tools.keys()


@contextmanager
def open_store(flags: Flags) -> Iterator["Store"]:
    """The agent's store, which must exist already."""
    from turnrail.agent.config import store_url
    from turnrail.store import Store

    with redirect_stdout(sys.stderr):
        url = store_url(**_of_store(flags))
    with closing(Store(url, create=False)) as store:
        yield store


@contextmanager
def open_turn(name: str, flags: Flags) -> Iterator["Turn | Bundle"]:
    """A bundle, if the name is a file's; else the stored turn of that id."""
    if os.path.isfile(name) or name.endswith((".zip", ".json")):
        from turnrail.trace.bundle import read_bundle

        yield read_bundle(name)
    else:
        with open_stored_turn(name, flags) as turn:
            yield turn


@contextmanager
def open_stored_turn(name: str, flags: Flags) -> Iterator["Turn"]:
    from turnrail.agent.turn import Turn
    from turnrail.store import turns

    with open_store(flags) as store:
        yield Turn.of(store.read(turns.state, name), store)
