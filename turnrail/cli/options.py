"""Options that commands share, and the agent and store that they name."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from turnrail.agent import Agent
    from turnrail.store import Store

Flags = dict[str, Any]
"""The shared options that were given, as keyword arguments of `load_agent`."""

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

# By the keyword of `load_agent`.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "spec": ("--agent", {"metavar": "MODULE:ATTR", "help": "Your own Agent, as module:attr or path.py:attr."}),
    "config": ("--config", {"metavar": "FILE", "help": "Settings file.  [default: turnrail.toml, if there]"}),
    "store": ("--store", {"metavar": "FILE|URL", "help": "SQLite file or PostgreSQL URL.  [default: turnrail.db]"}),
    "docs": ("--docs", {"metavar": "PATH", "multiple": True, "help": "File or folder to answer from; repeatable."}),
    "index": ("--index", {"metavar": "FOLDER", "help": "Index to answer from, as `ingest` writes it."}),
    "model": ("--model", {"metavar": "NAME", "help": "An endpoint's model, or local:ID.  [default: embedded]"}),
    "base_url": ("--base-url", {"metavar": "URL", "help": "OpenAI-compatible endpoint; key in TURNRAIL_API_KEY."}),
    "instructions": ("--instructions", {"metavar": "TEXT", "help": "What the agent is for."}),
    "tools": ("--tool", {"metavar": "NAME", "multiple": True, "help": "Built-in tool to turn on; repeatable."}),
}  # fmt: skip


def _flag_options(*names: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**params: Any) -> None:
            flags = {name: value for name in names if (value := params.pop(name))}
            command(flags=flags, **params)

        decorated: Command = with_flags
        for name in reversed(names):
            flag, settings = _FLAGS[name]
            decorated = click.option(flag, name, **settings)(decorated)
        return decorated

    return decorate


agent_options = _flag_options(*_FLAGS)
"""Passes `flags`, for `open_agent`."""

store_options = _flag_options("spec", "config", "store")
"""Passes `flags`, for `open_store`."""


def flag_words(flags: Flags) -> list[str]:
    """The command-line words that give these flags again."""
    return [
        word
        for name, value in flags.items()
        for each in (value if isinstance(value, tuple) else (value,))
        for word in (_FLAGS[name][0], each)
    ]


@contextmanager
def open_agent(flags: Flags) -> Iterator["Agent"]:
    """The agent, closed afterwards. It starts with its first turn."""
    from turnrail.agent.config import load_agent

    with closing(load_agent(**flags)) as agent:
        yield agent


@contextmanager
def open_store(flags: Flags) -> Iterator["Store"]:
    """The agent's store, which must exist already."""
    from turnrail.agent.config import store_url
    from turnrail.store import Store

    with closing(Store(store_url(**flags), create=False)) as store:
        yield store
