"""python -m benchmarks.campaign"""

import json
import os
import signal
import sys
import time
from contextlib import nullcontext

import click

os.environ.update(LANGSMITH_TRACING="false", OMP_NUM_THREADS="1", no_proxy="127.0.0.1")

from benchmarks.campaign import scenarios
from benchmarks.campaign.cluster import Cluster, programs
from benchmarks.campaign.outages import Unavailable

_STORES = ("sqlite", "postgres")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(scenarios.NAMES))
@click.option("--store", "stores", multiple=True, type=click.Choice(_STORES), default=_STORES)
@click.option("--seed", default=1, show_default=True)
@click.option("--short", is_flag=True, help="The small form that the tests run.")
def main(names: tuple[str, ...], stores: tuple[str, ...], seed: int, short: bool) -> None:
    """Run these scenarios, or all. Prints a line of JSON for each, and exits with 1 on any violation."""
    folder = programs()
    if "postgres" in stores and not folder:
        raise click.ClickException(
            "PostgreSQL's initdb is not installed; install it, or give --store sqlite."
        )
    # Leaving by exception stops the workers and the database.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    scenarios.warm_up("postgres" in stores)
    broken = False
    for store in stores:
        with Cluster(folder) if store == "postgres" else nullcontext() as cluster:
            for name in names or scenarios.NAMES:
                if name == "restart" and not cluster:
                    continue
                began = time.monotonic()
                try:
                    report = scenarios.run(name, cluster, scenarios.SHORT if short else scenarios.FULL, seed)
                except Unavailable as why:
                    report = {"skipped": str(why)}
                seconds = round(time.monotonic() - began, 1)
                click.echo(json.dumps({"scenario": name, "store": store, "seconds": seconds} | report))
                broken |= bool(report.get("violations"))
    sys.exit(broken)


main()
