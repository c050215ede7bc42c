"""Following a turn as it runs. The draft is shown only while it is a draft, so all that stays was audited."""

import sys
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from typing import TYPE_CHECKING, Any

from turnrail.cli.output import note, one_line, plain
from turnrail.cli.results import call_text

if TYPE_CHECKING:
    from rich.console import RenderableType

    from turnrail.agent import Agent, Event, Turn


def follow(agent: "Agent", events: Iterator["Event"]) -> "Turn":
    """The turn as it ends or pauses. Ctrl-C stops it."""
    stream: Any = events
    view = _LiveView() if sys.stderr.isatty() else _View()
    turn_id = None
    try:
        # What a tool prints is no result.
        with redirect_stdout(sys.stderr), closing(view), closing(stream):
            for event in events:
                turn_id = event.turn_id
                view.take(event)
    except KeyboardInterrupt:
        if turn_id is None:
            raise
        return agent.cancel(turn_id)
    assert event.turn, "the last event is `done`"
    return event.turn


class _View:
    """A line for each tool call and each rejected draft, as suits a log."""

    def take(self, event: "Event") -> None:
        if call := event.call:
            why = f": {one_line(call.error, 120)}" if call.error else ""
            self._keep(f"  {one_line(call_text(call.tool, call.args), 120)} → {call.status}{why}")
        elif event.verdict and not event.verdict.passed:
            codes = dict.fromkeys(issue.code for issue in event.verdict.issues)
            self._keep(f"  the audit rejected a draft: {', '.join(codes)}")

    def _keep(self, line: str) -> None:
        note(line, dim=True)

    def close(self) -> None:
        pass


class _LiveView(_View):
    """Adds the current state and the draft, and erases both at the end. All text is `Text`, never markup."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner

        self._state = self._draft = ""
        self._spinner = Spinner("dots", style="cyan")
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console, get_renderable=self._frame, transient=True, refresh_per_second=12
        )

    def take(self, event: "Event") -> None:
        # Not before the first event, which leaves the terminal to a download's progress bar.
        self._live.start()
        if event.state:
            self._state = event.state
        elif event.type == "reasoning":
            self._state = "reasoning"
        elif event.type == "draft":
            self._draft += event.text
        elif event.call or event.verdict:
            self._draft = ""
        super().take(event)

    def _keep(self, line: str) -> None:
        from rich.text import Text

        self._console.print(Text(plain(line), style="dim"))

    def _frame(self) -> "RenderableType":
        from rich.console import Group
        from rich.text import Text

        width, height = self._console.size
        # What scrolls off the top could not be erased.
        tail = Text(plain(self._draft[-width * height :]), style="dim italic")
        lines = list(tail.wrap(self._console, width))[-max(1, height - 3) :] if self._draft else []
        self._spinner.update(text=Text(self._state, style="cyan"))
        return Group(*lines, self._spinner)

    def close(self) -> None:
        self._live.stop()
