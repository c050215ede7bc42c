"""dashboard."""

import click

from turnrail.cli.evals import dataset_argument
from turnrail.cli.trace import write_page


@click.command()
@dataset_argument
@click.option(
    "-o", "--output", metavar="FILE", default="dashboard.html", show_default=True, help="- for stdout."
)
@click.option("--baseline", metavar="RUN", help="The run to compare with.  [default: the one before]")
def dashboard(dataset: str, output: str, baseline: str | None) -> None:
    """Write one self-contained page about the runs of DATASET, by default evals."""
    from turnrail.evals.dashboard import dashboard_page
    from turnrail.evals.results import find_run, load_runs

    write_page(dashboard_page(load_runs(dataset), find_run(baseline, dataset) if baseline else None), output)
