"""dashboard."""

from pathlib import Path

import click

from turnrail.cli.evals import dataset_argument
from turnrail.cli.options import json_option
from turnrail.cli.output import show_json, show_page


@click.command()
@dataset_argument
@click.option(
    "-o", "--output", metavar="FILE", default="dashboard.html", show_default=True, help="- for stdout."
)
@click.option("--baseline", metavar="RUN", help="The run to compare with.  [default: the one before]")
@json_option
def dashboard(dataset: str, output: str, baseline: str | None, as_json: bool) -> None:
    """Write one self-contained page about the runs of DATASET, by default evals."""
    from turnrail.evals.dashboard import dashboard_page
    from turnrail.evals.results import find_run, load_runs

    if as_json and output == "-":
        raise click.UsageError("Stdout takes the page or --json, not both.")
    runs = load_runs(dataset)
    page = dashboard_page(runs, find_run(baseline, dataset) if baseline else None)
    if as_json:
        Path(output).write_text(page, encoding="utf-8")
        rates = [
            run.model_dump(exclude={"schema_name", "results"}) | {"pass_rate": run.pass_rate} for run in runs
        ]
        show_json({"file": output, "runs": rates})
    else:
        show_page(page, output)
