"""Two processes that act on one turn or session at the same moment."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.campaign.forks import FORK, PATIENCE, Child
from benchmarks.campaign.judge import judge
from benchmarks.campaign.shop import Clerk, Site
from turnrail import Turn

_RACES_PER_SESSION = 10


class Result(NamedTuple):
    turn: Turn | None
    error: str | None
    began: float
    ended: float

    @property
    def gist(self) -> str:
        return str(self.turn.outcome or "paused") if self.turn else str(self.error)


def _racer(pipe: Any, site: Site, name: str, barrier: Any) -> None:
    clerk = Clerk(site, name)
    with asyncio.Runner() as loop:
        loop.run(clerk.agent.astart())
        while True:
            handicap, action, *args = pipe.recv()
            if handicap is not None:
                barrier.wait(PATIENCE)
                time.sleep(handicap)
            began = time.monotonic()
            told = loop.run(getattr(clerk, action)(*args))
            turn, error = (told, None) if isinstance(told, Turn) else (None, type(told).__name__)
            pipe.send(Result(turn, error, began, time.monotonic()))


class Track:
    """Each race gives the two results, and whether there was exactly one winner."""

    def __init__(self, site: Site, racers: list[Child]) -> None:
        self._site, self._racers, self._chance = site, racers, random.Random(site.seed)
        self._approving_seconds = 0.0

    def alone(self, *order: Any) -> Any:
        return self._chance.choice(self._racers).ask(None, *order).turn

    def _together(self, *orders: tuple[Any, ...], lag: float = 0) -> list[Result]:
        """The first order starts up to `lag` seconds late."""
        self._chance.shuffle(self._racers)
        for racer, order, late in zip(self._racers, orders, (lag, 0), strict=True):
            racer.send((late + self._chance.choice([0, 0.002])) * self._chance.random(), *order)
        return [racer.receive() for racer in self._racers]

    def _payments(self, start: int) -> list[int]:
        return [line["cents"] for line in self._site.journal.read("effect", start=start) if "cents" in line]

    def approvers(self, session: str) -> tuple[list[Result], bool]:
        (approval,), start = self.alone("ask", session, 1).pending, self._site.journal.end
        rival = self._chance.choice(["approve", "edit", "reject"])
        results = self._together(("decide", approval, "approve"), ("decide", approval, rival))
        if sorted(result.gist for result in results) != ["AlreadyDecided", "committed"]:
            return results, False
        (winner,) = (result for result in results if result.turn)
        self._approving_seconds = winner.ended - winner.began
        granted = winner.turn.approvals[0].granted_args
        return results, self._payments(start) == ([granted["cents"]] if granted else [])

    def messages(self, session: str) -> tuple[list[Result], bool]:
        # Both ask for a payment, so the winner's turn is still open however late the loser comes.
        results = self._together(("ask", session, 1), ("ask", session, 1))
        for result in results:
            if result.turn:
                self.alone("cancel", result.turn.id)
        return results, sorted(result.gist for result in results) == ["SessionBusy", "paused"]

    def cancel_and_approve(self, session: str) -> tuple[list[Result], bool]:
        paused, start = self.alone("ask", session, 1), self._site.journal.end
        # A cancel is much the quicker, so it mostly starts at some point of an approval's work.
        lag = self._chance.choice([0, 1, 1]) * self._approving_seconds
        results = cancelled, approved = self._together(
            ("cancel", paused.id), ("decide", paused.pending[0], "approve"), lag=lag
        )
        if not cancelled.turn or approved.gist not in (cancelled.gist, "AlreadyDecided"):
            return results, False
        status = next(call.status for call in cancelled.turn.calls if call.tool == "pay")
        allowed = {"ok": [1], "unknown": [0, 1], "cancelled": [0]}[status] if approved.turn else [0]
        return [Result(None, f"payment {status}", *cancelled[2:]), approved], len(
            self._payments(start)
        ) in allowed


def races(site: Site, count: int) -> dict[str, Any]:
    barrier = FORK.Barrier(2)
    names = [f"s{index}" for index in range(count // _RACES_PER_SESSION + 1)]
    endings: Counter[str] = Counter()
    overlapped = 0
    with Child(_racer, site, "a", barrier) as a, Child(_racer, site, "b", barrier) as b:
        track = Track(site, [a, b])
        kinds: list[Callable[[str], Any]] = [track.approvers, track.messages, track.cancel_and_approve]
        for index in range(count):
            race = kinds[index % len(kinds)]
            (first, second), fair = race(names[index // _RACES_PER_SESSION])
            ending = f"{race.__name__}: {first.gist} / {second.gist}"
            endings[ending] += 1
            overlapped += first.began < second.ended and second.began < first.ended
            if not fair:
                site.journal.note("violation", text=f"race {index} had not one winner: {ending}")
        for session in names:
            track.alone("insist", session)
    return {"races": count, "overlapped": overlapped, "endings": dict(sorted(endings.items()))} | judge(site)
