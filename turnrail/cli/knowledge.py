"""`turnrail ingest` and `turnrail search`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from turnrail.agent.config import config_file, load_agent
from turnrail.agent.settings import Settings, read_settings
from turnrail.cli.exits import Exit, leave
from turnrail.cli.options import Command, json_option, unused_options
from turnrail.cli.output import note, one_line, show, show_json
from turnrail.core.errors import ConfigError
from turnrail.retrieval.files import Source
from turnrail.retrieval.knowledge import Knowledge
from turnrail.retrieval.results import IngestReport, Mode, Progress

_SKIPPED_SHOWN = 5


def _knowledge_options(command: Command) -> Command:
    for option in (
        unused_options("store", "model", "base_url", "instructions", "tools"),
        json_option,
        click.option("--config", metavar="FILE", help="Settings file.  [default: turnrail.toml, if there]"),
        click.option("--agent", "spec", metavar="MODULE:ATTR", help="Use the knowledge of your own Agent."),
        click.option("--chroma", metavar="URL", help="Chroma server that workers share."),
        click.option("--embedder", metavar="NAME", help="ngram, or local:ID of an ONNX model."),
        click.option("--mode", type=click.Choice([mode.value for mode in Mode]), help="[default: hybrid]"),
        click.option("--index", metavar="FOLDER", help="The index.  [default: one in your cache folder]"),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--docs", metavar="PATH", multiple=True, help="The same as a path; repeatable.")
@_knowledge_options
@click.option(
    "--group", "groups", metavar="NAME", multiple=True, help="Only this group sees them; repeatable."
)
@click.option("--tag", "tags", metavar="NAME", multiple=True, help="Tag them; repeatable.")
@click.option("--untrusted", is_flag=True, help="Outsiders can write to them.")
@click.option(
    "--unlabel", is_flag=True, help="Take earlier groups, tags and the untrusted mark off the paths."
)
def ingest(paths: Sequence[str], docs: Sequence[str], as_json: bool, unlabel: bool, **options: Any) -> None:
    """Add documents to an index, and bring it up to date with them."""
    paths = [*paths, *docs]
    labels = {name: options.pop(name) for name in ("tags", "groups", "untrusted")}
    labelled = unlabel or any(labels.values())
    sources = [Source(path, **labels) if labelled else path for path in paths]
    if labelled and not paths:
        raise ConfigError("Labels need the paths that they are for; name them.")
    with _knowledge(sources, ingesting=True, **options) as knowledge, _progress_bar() as progress:
        report = knowledge.ingest(progress)
    _note_problems(report)
    if as_json:
        show_json(report)
    else:
        show(
            f"{len(report.added)} added, {len(report.updated)} updated, {len(report.removed)} removed, "
            f"{report.unchanged} unchanged, {len(report.failed)} failed. "
            f"Chunks in the index: {report.chunks}."
        )
    if report.failed and not (report.added or report.updated or report.unchanged):
        leave(Exit.FAILED)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--docs", metavar="PATH", multiple=True, help="File or folder to search; repeatable.")
@_knowledge_options
@click.option("--limit", type=click.IntRange(min=1), default=5, show_default=True, help="Most hits to show.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="Search as this group; repeatable.")
@click.option("--tag", "tags", metavar="NAME", multiple=True, help="Only sources with this tag; repeatable.")
def search(
    query: Sequence[str],
    docs: Sequence[str],
    limit: int,
    groups: Sequence[str],
    tags: Sequence[str],
    as_json: bool,
    **options: Any,
) -> None:
    """Show the best chunks for a query, and what each score is made of."""
    with _knowledge(docs, ingesting=False, **options) as knowledge:
        with _progress_bar() as progress:
            _note_problems(knowledge.ingest(progress), skipped=False)
        hits = knowledge.search(" ".join(query), limit, groups=groups, tags=tags)
    if as_json:
        show_json(hits)
        return
    for number, hit in enumerate(hits, 1):
        place = f"{hit.source} ({hit.location})" if hit.location else hit.source
        show(one_line(f"{number}. {place}{' [untrusted]' if hit.untrusted else ''}"), bold=True)
        parts = " + ".join(f"{name} {value:.3f}" for name, value in hit.parts.items())
        show(f"   {hit.score:.3f} = {parts}", dim=True)
        show(f"   {one_line(hit.text, 300)}")
    if not hits:
        note("No hits.")


def _knowledge(
    paths: Sequence[str | Source], *, ingesting: bool, spec: str | None, config: str | None, **flags: Any
) -> Knowledge:
    """From the flags and the settings file, as `ask` finds it, or else from the user's own agent."""
    file = config_file(spec, config)
    settings = read_settings(file) if file else Settings.model_construct()
    given = {name: value for name, value in flags.items() if value}
    if spec or (settings.agent and not (paths or given or settings.docs or settings.index)):
        if paths or given:
            raise ConfigError(
                "With --agent, the paths and the index are those in its code; give one or the other."
            )
        with redirect_stdout(sys.stderr):
            own = load_agent(spec, config).runtime.knowledge
        if not isinstance(own, Knowledge):
            raise ConfigError("That agent has no Knowledge; name the documents instead.")
        return own
    paths = paths or settings.docs
    given = settings.knowledge_options | given
    kept = given["index"] or given.get("chroma")
    if not paths and (ingesting or not kept):
        how = "turnrail ingest handbook/" if ingesting else "--docs handbook/ or --index FOLDER"
        raise ConfigError(f"No documents are named; give them, as in {how}.")
    if not kept and any(isinstance(path, Source) for path in paths):
        raise ConfigError("Labels are kept in an index that you name; add --index FOLDER.")
    if not (paths or given.get("chroma") or os.path.isdir(given["index"])):
        raise ConfigError(f"There is no index at {given['index']}; check the path, or run `turnrail ingest`.")
    return Knowledge(*paths, **given)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    from rich import console, progress

    screen = console.Console(stderr=True)
    columns = *progress.Progress.get_default_columns()[:2], progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage.capitalize())
            bar.update(tasks[stage], completed=done, total=total)

        yield advance


def _note_problems(report: IngestReport, *, skipped: bool = True) -> None:
    for name, problem in report.failed.items():
        note(one_line(f"{name}: {problem}"), fg="yellow")
    if skipped and report.skipped:
        more = len(report.skipped) - _SKIPPED_SHOWN
        shown = ", ".join(report.skipped[:_SKIPPED_SHOWN]) + (f" and {more} more" if more > 0 else "")
        note(one_line(f"Skipped, having no reader: {shown}."))
