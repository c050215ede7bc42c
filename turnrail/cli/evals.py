"""eval."""

from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turnrail.cli.exits import Exit, leave
from turnrail.cli.options import Flags, agent_options, json_option, open_agent, open_turn, store_options
from turnrail.cli.output import note, one_line, show, show_json, show_table
from turnrail.core.errors import ConfigError

if TYPE_CHECKING:
    from turnrail.evals.cases import Case
    from turnrail.evals.comparison import Comparison
    from turnrail.evals.results import CaseResult, EvalRun

dataset_argument = click.argument("dataset", default="evals")

_COLOURS = {"passed": "green", "skipped": "yellow", "failed": "red", "error": "red", "+": "green", "-": "red"}


@click.group("eval")
def evals() -> None:
    """Keep turns as regression cases, run them, and compare runs. DATASET is a folder, by default evals."""


@evals.command()
@click.argument("turn")
@dataset_argument
@click.option("--name", help="The name of the case and of its file.  [default: from the question]")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Repeatable.")
@click.option(
    "--contains", metavar="TEXT", multiple=True, help="Expect an answer with this in it; repeatable."
)
@click.option("--judge", metavar="TEXT", help="Expect an answer that a model finds to meet this.")
@click.option("--replace", is_flag=True, help="Overwrite the case of that name.")
@store_options
@json_option
def add(turn: str, dataset: str, flags: Flags, as_json: bool, **options: Any) -> None:
    """Keep TURN, an id or a bundle, as a case. It expects the same calls, audit and answer."""
    from turnrail.evals.adding import add_case
    from turnrail.evals.dataset import load_cases

    with open_turn(turn, flags) as source:
        file = add_case(source, dataset, **options)
    if as_json:
        show_json({"file": str(file), "case": load_cases(file)[0]})
    else:
        show(str(file))


@evals.command("list")
@dataset_argument
@json_option
def list_cases(dataset: str, as_json: bool) -> None:
    """List the cases."""
    from turnrail.evals.dataset import load_cases

    cases = load_cases(dataset)
    if as_json:
        show_json(cases)
        return
    show_table(("NAME", "TAGS", "RECORDED", "QUESTION"), map(_row, cases))


def _row(case: "Case") -> tuple[str, ...]:
    recorded = "yes" if case.recording and case.recording.exists() else "no"
    return case.name, ",".join(case.tags), recorded, one_line(case.question, 60)


@evals.command()
@dataset_argument
@click.option("--live", is_flag=True, help="Use the agent's real model. No side effect runs.")
@click.option("--record", is_flag=True, help="With --live: keep each passing turn as its case's recording.")
@click.option(
    "--judge", "judging", is_flag=True, help="On recordings too, let the agent's judge grade answers."
)
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only cases with this tag; repeatable.")
@click.option("--version", metavar="NAME", help="Name the run, for --baseline and compare.")
@click.option("--baseline", metavar="RUN", help="Fail only on cases that did not fail in this run.")
@click.option("--prompts", metavar="FOLDER", help="Try these prompt overrides.")
@click.option(
    "--concurrency", type=click.IntRange(1), default=4, show_default=True, help="Live cases at once."
)
@click.option("--junit", metavar="FILE", help="Write JUnit XML.")
@agent_options
@json_option
def run(
    dataset: str,
    tags: tuple[str, ...],
    baseline: str | None,
    junit: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run the cases on their recordings, or --live. Exits 1 if one fails."""
    from turnrail.evals.comparison import compare
    from turnrail.evals.dataset import load_cases
    from turnrail.evals.junit import junit_xml
    from turnrail.evals.results import find_run

    cases = load_cases(dataset, tags=tags)
    before = find_run(baseline, dataset) if baseline else None
    done = _run(cases, **options)
    note(f"saved {done.save(dataset)}", dim=True)
    if junit:
        Path(junit).parent.mkdir(parents=True, exist_ok=True)
        Path(junit).write_text(junit_xml(done), encoding="utf-8")
    comparison = compare(before, done) if before else None
    if as_json:
        show_json(done)
    else:
        _show_run(done, comparison)
    if done.pass_rate is None or (comparison.worsened if comparison else not done.passed):
        leave(Exit.FAILED)


def _run(cases: "list[Case]", live: bool, judging: bool, flags: Flags, **options: Any) -> "EvalRun":
    from turnrail.evals.running import judge_of, run_evals

    if flags and not (live or judging):
        raise click.UsageError("A run on recordings uses no agent; add --live to try this one.")
    ended = count(1)

    def progress(result: "CaseResult") -> None:
        note(f"[{next(ended)}/{len(cases)}] {result.status:<7} {result.name}", fg=_COLOURS[result.status])

    with ExitStack() as stack:
        agent = stack.enter_context(open_agent(flags)) if live or judging else None
        judge = judge_of(agent) if agent and judging else None
        if judging and judge is None:
            raise ConfigError(
                "This agent's model cannot judge; name another with --model, or Auditor(judge=)."
            )
        return run_evals(cases, agent if live else None, judge=judge, progress=progress, **options)


@evals.command("compare")
@click.argument("before")
@click.argument("after")
@dataset_argument
@json_option
def compare_runs(before: str, after: str, dataset: str, as_json: bool) -> None:
    """Compare two runs, each a version, an id or a file. Exits 1 if a case has worsened."""
    from turnrail.evals.comparison import compare
    from turnrail.evals.results import find_run

    comparison = compare(find_run(before, dataset), find_run(after, dataset))
    (show_json if as_json else _show_comparison)(comparison)
    if comparison.worsened:
        leave(Exit.FAILED)


def _show_run(done: "EvalRun", comparison: "Comparison | None") -> None:
    if comparison:
        _show_comparison(comparison)
    for result in done.results:
        if result.status == "skipped" or (result.is_bad and not comparison):
            _show_result(result.status, result)
    failed, skipped = done.count("failed", "error"), done.count("skipped")
    counts = f"{done.count('passed')} passed, {failed} failed, {skipped} skipped"
    show(f"{counts} ({done.mode}, version {done.version})", bold=True)


def _show_comparison(comparison: "Comparison") -> None:
    for change in comparison.worsened:
        _show_result("worsened", change.after)
        for line in change.diff:
            if change.before and line[0] != " ":
                show(f"    {line[0]} {one_line(line[1:], 200)}", fg=_COLOURS[line[0]])
    for change in comparison.improved:
        show(f"improved {change.after.name}", fg="green")
    show(
        f"{comparison.before} -> {comparison.after}: {len(comparison.worsened)} worsened, "
        f"{len(comparison.improved)} improved, {len(comparison.not_run)} not run"
    )


def _show_result(label: str, result: "CaseResult") -> None:
    show(f"{label} {result.name}", fg=_COLOURS[result.status])
    for problem in result.problems:
        show(f"  {one_line(problem)}")
