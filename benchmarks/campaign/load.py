"""Many turns at once, many turns in all, and what a turn costs the database."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.campaign.cluster import Cluster
from benchmarks.campaign.forks import PATIENCE, Child, apart
from benchmarks.campaign.judge import judge
from benchmarks.campaign.shop import Clerk, Site

AT_ONCE = 200
_PAYING_ONE_IN = 5
_ALLOWED_GROWTH = 1.10
# Small, so that sessions fold their history early. Until they do, a worker's memory follows that history.
_WINDOW = 4_096
_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE datname LIKE 'campaign%'"


async def _converse(clerk: Clerk, session: str, turns: int) -> None:
    for _ in range(turns):
        await clerk.insist(session, payments=int(not clerk.random.randrange(_PAYING_ONE_IN)))


def _crowd(_: Any, site: Site) -> None:
    clerk = Clerk(site, "crowd", retries=0)

    async def work() -> None:
        await asyncio.gather(*(clerk.insist(f"s{index}", payments=1) for index in range(AT_ONCE)))

    asyncio.run(work())


def crowd(site: Site, cluster: Cluster | None) -> dict[str, Any]:
    """The model answers nobody until all the turns are waiting for it, so they truly are open at once."""
    site.model.quorum.value = AT_ONCE
    peak, deadline = 0, time.monotonic() + 3 * PATIENCE
    with Child(_crowd, site) as worker:
        while cluster and not worker.pipe.poll(0.2) and time.monotonic() < deadline:
            peak = max(peak, cluster.ask(_CONNECTIONS))
        worker.receive(3 * PATIENCE)
    limit = (
        {"connections": peak, "max_connections": int(cluster.ask("SHOW max_connections"))} if cluster else {}
    )
    return {"at once": AT_ONCE} | limit | judge(site)


def _resident_mb() -> float:
    return round(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6, 1)


async def _endure(site: Site, sessions: int, turns: int) -> list[float]:
    clerk = Clerk(site, "steady", context_window=_WINDOW)
    memory = []
    for _ in range(10):
        await asyncio.gather(
            *(_converse(clerk, f"s{index}", turns // sessions // 10) for index in range(sessions))
        )
        memory.append(_resident_mb())
    return memory


def endurance(site: Site, sessions: int, turns: int) -> dict[str, Any]:
    with Child(lambda _: asyncio.run(_endure(site, sessions, turns))) as worker:
        memory = worker.receive(PATIENCE + turns)
    warm = max(memory[:5])
    if max(memory) > _ALLOWED_GROWTH * warm:
        site.journal.note("violation", text=f"memory grew from {warm} to {max(memory)} MB after warm-up")
    return {"sessions": sessions, "resident MB after each tenth": memory} | judge(site)


def _counted(clerk: Clerk) -> Counter[str]:
    counts: Counter[str] = Counter()
    backend = clerk.agent.store.backend
    transaction = backend.transaction

    @contextmanager
    def counting(write: bool) -> Iterator[Any]:
        def execute(sql: str, values: Any) -> Any:
            # The poll for cancellations goes by the clock, not by the turn.
            if "cancel = 1" not in sql:
                counts["statements"] += 1
                counts[kind] += not seen
                seen.append(sql)
            return inner(sql, values)

        kind, seen = "write transactions" if write else "read transactions", []
        with transaction(write) as inner:
            yield execute

    backend.transaction = counting
    return counts


async def _statements(site: Site) -> dict[str, Any]:
    clerk = Clerk(site, "counter")
    await clerk.insist("counted")
    counts = _counted(clerk)
    await clerk.insist("counted")
    reading = dict(counts)
    counts.clear()
    await clerk.decide((await clerk.ask("counted", payments=1)).pending[0], "approve")
    return {"a turn that reads": reading, "a turn with two effects, one approved": dict(counts)}


def _sprinter(pipe: Any, site: Site, name: str, turns: int) -> float:
    clerk = Clerk(site, name)

    async def work() -> float:
        await clerk.insist(name, payments=1)
        pipe.send("warm")
        pipe.recv()
        began = time.process_time()
        await asyncio.gather(*(_converse(clerk, f"{name} {index}", 5) for index in range(turns // 5)))
        return time.process_time() - began

    return asyncio.run(work())


def _usage(cluster: Cluster | None, site: Site) -> dict[str, float]:
    if not cluster:
        return {}
    return {
        "database CPU ms": 1000 * cluster.cpu_seconds(),
        "log kB": float(cluster.ask("SELECT pg_current_wal_lsn() - '0/0'")) / 1000,
        "stored kB": cluster.ask(f"SELECT pg_database_size('{site.store.rpartition('/')[2]}')") / 1000,
    }


def _sprint(site: Site, cluster: Cluster | None, workers: int, turns: int) -> dict[str, float]:
    with ExitStack() as stack:
        names = [f"{index} of {workers}" for index in range(workers)]
        team = [stack.enter_context(Child(_sprinter, site, name, turns // workers)) for name in names]
        for worker in team:
            worker.receive()
        before, began = _usage(cluster, site), time.monotonic()
        for worker in team:
            worker.send()
        cpu = sum(worker.receive(PATIENCE + turns) for worker in team)
        seconds = time.monotonic() - began
    spent = {"worker CPU ms": 1000 * cpu} | {
        name: now - before[name] for name, now in _usage(cluster, site).items()
    }
    per_turn = {f"{name} per turn": round(total / turns, 2) for name, total in spent.items()}
    return {"turns per second": round(turns / seconds, 1)} | per_turn


def throughput(site: Site, cluster: Cluster | None, turns: int) -> dict[str, Any]:
    counts = apart(lambda: asyncio.run(_statements(site)))
    speeds = {"one worker": _sprint(site, cluster, 1, turns), "two workers": _sprint(site, cluster, 2, turns)}
    return counts | speeds | judge(site)
