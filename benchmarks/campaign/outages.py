"""Two busy workers that share their sessions, while something that they need fails and comes back."""

import asyncio
import errno
import logging
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.campaign.cluster import Cluster
from benchmarks.campaign.forks import PATIENCE, Child
from benchmarks.campaign.judge import judge
from benchmarks.campaign.model import Health
from benchmarks.campaign.shop import Clerk, Site
from turnrail import Turn

_SESSIONS = [f"s{index}" for index in range(24)]
_AT_ONCE = 6
_LONGEST_SECONDS = 1800
# Sharing sessions earns these, outage or not.
_CONTENTION = ("SessionBusy", "AlreadyDecided")

Outage = Callable[[int], AbstractContextManager[None]]
"""Breaks something for the length of a block, given the round's number."""


class Unavailable(Exception):
    """This machine cannot stage the scenario."""


def restarting(cluster: Cluster) -> Outage:
    @contextmanager
    def outage(number: int) -> Iterator[None]:
        # `immediate` is a crash: the server comes back by replaying its log.
        cluster.stop(["immediate", "fast"][number % 2])
        try:
            yield
        finally:
            cluster.start()

    return outage


def misbehaving(site: Site) -> Outage:
    @contextmanager
    def outage(number: int) -> Iterator[None]:
        site.model.health.value = [Health.HANGING, Health.DROPPING][number % 2]
        yield
        site.model.health.value = Health.WELL

    return outage


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="turnrail-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=96m,mode=755", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            raise Unavailable("a full disk needs the right to mount a tmpfs")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def filling(disk: Path) -> Outage:
    @contextmanager
    def outage(_: int) -> Iterator[None]:
        with open(disk / "ballast", "wb", buffering=0) as ballast:
            try:
                while ballast.write(bytes(1 << 20)):
                    pass
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
        yield
        (disk / "ballast").unlink()

    return outage


def _worker(pipe: Any, site: Site, name: str, options: dict[str, Any]) -> None:
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    clerk = Clerk(site, name, **options)
    deadline = time.monotonic() + _LONGEST_SECONDS

    async def keep_busy() -> None:
        while not pipe.poll() and time.monotonic() < deadline:
            turn = await clerk.serve(clerk.random.choice(_SESSIONS), clerk.random.randrange(3))
            if not isinstance(turn, Turn) or turn.error:
                await asyncio.sleep(0.1)

    async def work() -> None:
        await clerk.agent.astart()
        await asyncio.gather(*(keep_busy() for _ in range(_AT_ONCE)))
        # Long enough for this worker to tell the store of the turns that it could not save.
        await asyncio.sleep(0.5)
        pipe.send(pipe.recv())
        for session in pipe.recv():
            await clerk.insist(session)

    asyncio.run(work())


def _trouble(line: dict[str, Any]) -> str | None:
    name = line.get("type") or line["error"]
    return None if name in _CONTENTION else name


def _committed(line: dict[str, Any]) -> bool:
    return line.get("outcome") == "committed"


def _wait_for(site: Site, wanted: Callable[[dict[str, Any]], Any], count: int, failure: str) -> float:
    start, began = site.journal.end, time.monotonic()
    while sum(bool(wanted(line)) for line in site.journal.read("turn", "error", start=start)) < count:
        if time.monotonic() > began + PATIENCE:
            site.journal.note("violation", text=failure)
            break
        time.sleep(0.02)
    return time.monotonic() - began


def outages(site: Site, outage: Outage, rounds: int, **options: Any) -> dict[str, Any]:
    chance = random.Random(site.seed)
    to_error, to_service = [], []
    with Child(_worker, site, "a", options) as a, Child(_worker, site, "b", options) as b:
        for number in range(rounds):
            _wait_for(site, _committed, chance.randint(3, 8), "no turn commits")
            with outage(number):
                to_error.append(_wait_for(site, _trouble, 1, "the outage gave no error"))
                time.sleep(chance.uniform(0, 0.5))
            to_service.append(_wait_for(site, _committed, 1, "service did not come back"))
        a.send("rest")
        b.ask("rest")
        a.receive()
        # The same two processes, never restarted, must now serve every session.
        a.ask(*_SESSIONS[::2])
        b.ask(*_SESSIONS[1::2])
    troubled = [line for line in site.journal.read("turn", "error") if _trouble(line)]
    return {
        "outages": rounds,
        "errors": dict(Counter(map(_trouble, troubled)).most_common()),
        "examples": {_trouble(line): line["message"] for line in troubled},
        "longest wait for an error, s": round(max(to_error), 2),
        "longest wait for service, s": round(max(to_service), 2),
    } | judge(site)
