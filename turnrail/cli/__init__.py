"""The `turnrail` command. A command's module is imported only when it runs, so `--help` is instant."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from turnrail.cli.exits import one_line_errors

# Section, then name: (module in this package, help). The module exposes a click command by that name.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Talk": {
        "ask": ("ask", "Answer one message."),
        "chat": ("chat", "Hold a conversation in the terminal."),
    },
    "Decide": {
        "approvals": ("approvals", "List the calls that wait for a decision."),
        "approve": ("approvals", "Approve a call, as it is or edited, and finish its turn."),
        "reject": ("approvals", "Reject a call and finish its turn."),
        "cancel": ("upkeep", "Stop a running or paused turn."),
        "effects": ("effects", "List side effects of unknown result, or record what happened."),
    },
    "Knowledge": {
        "ingest": ("knowledge", "Add documents to an index."),
        "search": ("knowledge", "Search documents, with no model."),
    },
    "Inspect": {
        "sessions": ("sessions", "List, show or delete sessions."),
        "trace": ("trace", "Show what a turn did."),
        "checkpoints": ("replay", "List a turn's checkpoints."),
        "replay": ("replay", "Run a turn or a bundle again, offline."),
        "export": ("replay", "Write a turn to one redacted file."),
        "eval": ("evals", "Run regression cases and compare runs."),
        "dashboard": ("dashboard", "Show eval runs over time."),
        "graph": ("graph", "Draw the turn machine and the lifecycle."),
    },
    "Operate": {
        "doctor": ("doctor", "Check the set-up and say what to do next."),
        "recover": ("upkeep", "Close the turns of processes that died."),
        "prune": ("upkeep", "Delete old checkpoints and recordings."),
        "studio": ("studio", "Serve the agent to LangGraph Studio."),
    },
}
_MODULES = {name: module for section in COMMANDS.values() for name, (module, _) in section.items()}


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Most of a command's time goes to imports, which make many objects and little garbage.
        gc.set_threshold(50_000)
        atexit.register(_skip_the_last_collection)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"{__name__}.{_MODULES[cmd_name]}")
        return next(
            each
            for each in vars(module).values()
            if isinstance(each, click.Command) and each.name == cmd_name
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, (_, text) in section.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with one_line_errors():
            try:
                "".join(args).encode()
            except UnicodeEncodeError:
                raise click.UsageError(
                    "An argument is not valid UTF-8; check the terminal's encoding."
                ) from None
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_errors():
            return super().invoke(ctx)


def _skip_the_last_collection() -> None:
    """It takes a third of a second. A user's module may leave a file open, which only it would flush."""
    if "turnrail.agent.importing" not in sys.modules:
        gc.freeze()


@click.group("turnrail", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="turnrail", message="%(package)s %(version)s")
def main() -> None:
    """Run agents whose answers are audited, whose actions are approved and whose turns replay."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's own encoding may not hold the answer.
        sys.stdout.reconfigure(encoding="utf-8")
