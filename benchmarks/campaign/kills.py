"""`kill -9` at seeded points of turns that write."""

import asyncio
import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from benchmarks.campaign.forks import FORK, PATIENCE, Child
from benchmarks.campaign.judge import judge
from benchmarks.campaign.shop import Clerk, Site
from turnrail.store.database import Store

_ELSEWHERE = "engine, between these"
# What a kill aims at, and how many such points a turn with two payments passes.
_AIMS = {
    "write transaction": 34,
    "COMMIT": 12,
    "tool, before its effect": 3,
    "tool, after its effect": 3,
    "model call": 2,
    _ELSEWHERE: 14,
}
_KILLS_PER_SESSION = 10
_VICTIMS = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'victim'"


class Fuse:
    """Keeps the victim's place where the parent can read it, and goes off at the chosen point."""

    def __init__(self) -> None:
        self.place = FORK.RawArray("c", 32)
        self.pipe: Any = None

    def set(self, chance: random.Random) -> None:
        self._aim = chance.choice(list(_AIMS))
        self._left = chance.randint(1, _AIMS[self._aim])
        # Half die on the spot. The others run on until the parent's signal lands, wherever that is.
        self.delay = chance.choice([None, chance.expovariate(1 / 0.001)])

    def reach(self, place: str) -> None:
        self.place.value = place.encode()
        if place == self._aim:
            self._left -= 1
            if self._left == 0 and self.delay is None:
                os.kill(os.getpid(), signal.SIGKILL)
            elif self._left == 0:
                self.pipe.send("now")
        if place == "tool, after its effect":
            time.sleep(0.001)  # A real tool waits for its reply.
            self.place.value = _ELSEWHERE.encode()


def _wire(clerk: Clerk, reach: Callable[[str], None]) -> None:
    backend, model = clerk.agent.store.backend, clerk.model
    transaction, complete = backend.transaction, model.complete

    @contextmanager
    def traced(write: bool) -> Iterator[Any]:
        def execute(sql: str, values: Any) -> Any:
            cursor = inner(sql, values)
            reach("write transaction")
            return cursor

        with transaction(write) as inner:
            yield execute if write else inner
            if write:
                reach("COMMIT")
        if write:
            reach(_ELSEWHERE)

    async def completing(*args: Any) -> Any:
        reach("model call")
        reply = await complete(*args)
        reach(_ELSEWHERE)
        return reply

    backend.transaction, model.complete = traced, completing


def _victim(pipe: Any, clerk: Clerk, fuse: Fuse, session: str) -> None:
    fuse.pipe = pipe

    async def work() -> None:
        await clerk.agent.astart()
        _wire(clerk, fuse.reach)
        for _ in range(50):
            await clerk.serve(session, payments=2)

    asyncio.run(work())
    raise RuntimeError("The victim outlived its fuse.")


def _survivor(pipe: Any, site: Site) -> None:
    clerk = Clerk(site, "survivor")
    with asyncio.Runner() as loop:
        while True:
            session, recover = pipe.recv()
            _wait_for_the_news(clerk.agent.store)
            if recover:
                loop.run(clerk.agent.arecover())
            pipe.send(loop.run(clerk.insist(session)))


def _wait_for_the_news(store: Store) -> None:
    """PostgreSQL frees a dead client's locks only when it has read the end of the connection."""
    deadline = time.monotonic() + PATIENCE
    while "://" in store.url and store.read(lambda tx: tx.one(_VICTIMS)) and time.monotonic() < deadline:
        time.sleep(0.002)


def kills(site: Site, count: int) -> dict[str, Any]:
    chance, fuse = random.Random(site.seed), Fuse()
    names = [f"s{index}" for index in range(count // _KILLS_PER_SESSION + 1)]
    landed: Counter[str] = Counter()
    session = names[0]
    # Made here and started in each fork, as a preloading web server would.
    marked = f"{site.store}?application_name=victim" if "://" in site.store else site.store
    clerk = Clerk(replace(site, store=marked), "victim", fuse.reach)
    clerk.agent.runtime.prompts.warm()
    with Child(_survivor, site) as survivor:
        for _ in range(count):
            fuse.set(chance)
            clerk.random.seed(chance.random())
            with Child(_victim, clerk, fuse, session) as victim, suppress(EOFError):
                victim.receive()
                time.sleep(fuse.delay or 0)
            landed[fuse.place.value.decode()] += 1
            # One session in four goes to the next victim as it is, so that recoveries are killed too.
            if chance.randrange(4):
                survivor.ask(session, chance.randrange(2))
                session = chance.choice(names)
        for session in names:
            survivor.ask(session, False)
    return {"kills": count, "landed": dict(landed.most_common())} | judge(site)
