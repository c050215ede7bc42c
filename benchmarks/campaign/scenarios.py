"""The scenarios by name, each on a new store."""

import asyncio
import gc
import importlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.campaign import load, outages
from benchmarks.campaign.cluster import Cluster
from benchmarks.campaign.forks import apart
from benchmarks.campaign.journal import Journal
from benchmarks.campaign.kills import kills
from benchmarks.campaign.model import model_server
from benchmarks.campaign.races import races
from benchmarks.campaign.shop import Clerk, Site
from turnrail.core.record import Record

NAMES = ("kills", "races", "restart", "disk", "model", "crowd", "endurance", "throughput")


class Size(NamedTuple):
    kills: int
    races: int
    outages: int
    sessions: int
    turns: int
    sprint: int


FULL = Size(kills=1000, races=1000, outages=10, sessions=200, turns=10_000, sprint=1000)
SHORT = Size(kills=24, races=24, outages=2, sessions=3, turns=300, sprint=20)


@contextmanager
def _site(cluster: Cluster | None, seed: int, disk: Path | None = None) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="turnrail-campaign-") as folder, model_server(seed) as model:
        store = cluster.database(disk) if cluster else str((disk or Path(folder)) / "agent.db")
        yield Site(store, model, Journal(Path(folder, "journal")), seed)
        if cluster:
            cluster.drop(store)


def _build(record: type[Record]) -> None:
    record.model_rebuild(raise_errors=False)
    for each in record.__subclasses__():
        _build(each)


def warm_up(postgres: bool) -> None:
    """Import and build here all that a turn does on first use, so that no fork has to."""

    def modules_of_a_turn(site: Site) -> list[str]:
        asyncio.run(Clerk(site, "warm").insist("warm", payments=1))
        return [name for name, module in sys.modules.items() if getattr(module, "__file__", None)]

    with _site(None, 0) as site:
        for name in apart(modules_of_a_turn, site) + ["turnrail.store.postgres"] * postgres:
            if name not in sys.modules:
                importlib.import_module(name)
    _build(Record)
    # Otherwise each fork's first collection would copy every page of this process.
    gc.freeze()


def run(name: str, cluster: Cluster | None, size: Size, seed: int) -> dict[str, Any]:
    """The scenario's figures, with its `violations`. Without a cluster, it runs on SQLite."""
    with ExitStack() as stack:
        disk = stack.enter_context(outages.small_disk()) if name == "disk" else None
        site = stack.enter_context(_site(cluster, seed, disk))
        return {
            "kills": lambda: kills(site, size.kills),
            "races": lambda: races(site, size.races),
            "restart": lambda: outages.outages(site, outages.restarting(cluster), size.outages),
            "disk": lambda: outages.outages(site, outages.filling(disk), size.outages // 2),
            "model": lambda: outages.outages(
                site, outages.misbehaving(site), size.outages, timeout=2, retries=0
            ),
            "crowd": lambda: load.crowd(site, cluster),
            "endurance": lambda: load.endurance(site, size.sessions, size.turns),
            "throughput": lambda: load.throughput(site, cluster, size.sprint),
        }[name]()
