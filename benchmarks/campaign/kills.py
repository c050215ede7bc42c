"""`kill -9` at seeded points of turns that write."""

import asyncio
import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from benchmarks.campaign.forks import FORK, Child
from benchmarks.campaign.judge import judge
from benchmarks.campaign.shop import Clerk, Site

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


class Fuse:
    """Keeps the victim's place where the parent can read it, and goes off at the chosen point."""

    def __init__(self, chance: random.Random) -> None:
        self.place = FORK.RawArray("c", 32)
        self._aim = chance.choice(list(_AIMS))
        self._left = chance.randint(1, _AIMS[self._aim])
        # Half die on the spot. The others run on until the parent's signal lands, wherever that is.
        self.delay = chance.choice([None, chance.expovariate(1 / 0.001)])
        self.pipe: Any = None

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


def _victim(pipe: Any, site: Site, name: str, session: str, fuse: Fuse) -> None:
    fuse.pipe = pipe
    clerk = Clerk(site, name, fuse.reach)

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
            _wait_for_the_news(site)
            if recover:
                loop.run(clerk.agent.arecover())
            pipe.send(loop.run(clerk.insist(session)))


def _wait_for_the_news(site: Site) -> None:
    """PostgreSQL frees a dead client's locks once that client's server process has been scheduled."""
    if "://" in site.store:
        time.sleep(0.02)


def _kill(site: Site, name: str, session: str, chance: random.Random) -> str:
    fuse = Fuse(chance)
    with Child(_victim, site, name, session, fuse) as victim, suppress(EOFError):
        victim.receive()
        time.sleep(fuse.delay or 0)
    return fuse.place.value.decode()


def kills(site: Site, count: int) -> dict[str, Any]:
    chance = random.Random(site.seed)
    names = [f"s{index}" for index in range(count // _KILLS_PER_SESSION + 1)]
    landed: Counter[str] = Counter()
    session = names[0]
    with Child(_survivor, site) as survivor:
        for index in range(count):
            landed[_kill(site, f"victim {index}", session, chance)] += 1
            # One session in four goes to the next victim as it is, so that recoveries are killed too.
            if chance.randrange(4):
                survivor.ask(session, chance.randrange(2))
                session = chance.choice(names)
        for session in names:
            survivor.ask(session, False)
    return {"kills": count, "landed": dict(landed.most_common())} | judge(site)
