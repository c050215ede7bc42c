"""trace."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from turnrail.cli.options import Flags, json_option, open_turn, store_options
from turnrail.cli.output import one_line, show, show_json, show_page

if TYPE_CHECKING:
    from turnrail.trace.report import TraceReport

_COLOURS = {"fsm": "blue", "llm": "magenta", "langgraph": "yellow"}
_BAR = 20


@click.command()
@click.argument("turn")
@click.option(
    "--html",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    help="Write one self-contained page; - for stdout.  [default: TURN.html]",
)
@store_options
@json_option
def trace(turn: str, html: str | None, flags: Flags, as_json: bool) -> None:
    """Show what TURN, an id or a bundle, did: its steps, calls, approvals and audits, redacted."""
    from turnrail.agent.turn import Turn
    from turnrail.trace.report import build_report

    if as_json and html is not None:
        raise click.UsageError("Give --json or --html, not both.")
    with open_turn(turn, flags) as source:
        report = source.trace if isinstance(source, Turn) else build_report(source.recording)
    if html is not None:
        from turnrail.graph.table import TABLE
        from turnrail.trace.pages import trace_page

        show_page(trace_page(report, TABLE), html or f"{Path(turn).stem}.html")
    elif as_json:
        show_json(report)
    else:
        _show_summary(report)
        _show_steps(report)
        _show_results(report)


def _show_summary(report: "TraceReport") -> None:
    from turnrail.trace.wording import duration, moment

    metrics, usage = report.metrics, report.metrics.usage
    show(f"turn {report.turn}  {report.outcome or 'paused'}", bold=True)
    show(f"session {report.request.session}, {moment(report.started_at)}", dim=True)
    waited = f", and {duration(metrics.waiting_seconds)} waiting" if metrics.waiting_seconds else ""
    show(
        f"{duration(metrics.seconds)} (model {duration(metrics.model_seconds)}, "
        f"tools {duration(metrics.tool_seconds)}){waited}; "
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        dim=True,
    )
    show(f"\nquestion  {one_line(report.request.text)}")


def _show_steps(report: "TraceReport") -> None:
    from turnrail.trace.diagram import waterfall
    from turnrail.trace.wording import duration, span_text

    show()
    for step, bars in waterfall(report).items():
        ending = f"-> {report.steps[step].trigger}" if step < len(report.steps) else "(waiting)"
        show(
            f"{step:>2} {report.path[step]} {ending}",
            bold=True,
            fg="red" if step == report.failed_step else None,
        )
        for span, depth, left, width in bars:
            name = "  " * depth + span.name
            bar = " " * min(int(left * _BAR / 100), _BAR - 1) + "█" * max(1, int(width * _BAR / 100))
            took = duration(span.end - span.start)
            show(f"     {name:<24}{span.actor:<10}{bar:<{_BAR}}{took:>9}", fg=_COLOURS[span.actor], nl=False)
            about = one_line(span.error or span_text(span), 70)
            show(about and f"  {about}", dim=not span.error, fg="red" if span.error else None)


def _show_results(report: "TraceReport") -> None:
    from turnrail.trace.wording import as_text, call_text

    def line(label: str, text: str, colour: str | None = None) -> None:
        show(f"{label:<10}{one_line(text, 300)}", fg=colour)

    show()
    for item in report.evidence:
        line("evidence", f"[{item.number}] {item.source} {item.location}")
    for approval in report.approvals:
        decision = approval.decision
        decided = (
            f"{decision.choice}{f' by {decision.by}' if decision.by else ''}" if decision else "undecided"
        )
        line("approval", f"{approval.id} {call_text(approval.tool, approval.args)}: {decided}")
    for call in report.tool_calls:
        line("call", f"{call_text(call.tool, call.args)}: {call.status} {call.error or as_text(call.result)}")
    for attempt in report.attempts:
        if attempt.verdict.issues:
            line("rejected", attempt.draft, "yellow")
        for issue in attempt.verdict.issues:
            line("", f"{issue.code}: {issue.message}")
    if report.answer is not None:
        show(f"answer    {one_line(report.answer)}", fg="green")
    elif report.draft and report.draft not in (attempt.draft for attempt in report.attempts):
        line("draft", report.draft)
    if error := report.error:
        step = report.failed_step
        where = "" if step is None else f", step {step} {report.path[step]}"
        show(f"error     {error.code} (actor {error.actor}{where}): {one_line(error.message)}", fg="red")
