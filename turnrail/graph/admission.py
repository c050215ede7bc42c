"""Getting hold of a turn: to begin it, to resume it, to cancel it, or to close it for a dead worker."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pydantic import BaseModel

from turnrail.core.calls import Approval
from turnrail.core.cancellation import cancelled
from turnrail.core.errors import AlreadyDecided, Fault, SessionBusy
from turnrail.core.states import Actor
from turnrail.core.turn import TurnError, TurnState
from turnrail.graph.decisions import Answers, check_answers, decided, has_lapsed
from turnrail.graph.engine import Engine, Kit
from turnrail.graph.passage import Passage
from turnrail.nodes.branching import Halt
from turnrail.nodes.run import Emit
from turnrail.store import approvals, ledger, sessions, turns
from turnrail.store.database import Tx
from turnrail.store.worker import Claim

_POLL_SECONDS = 0.01
_PATIENCE_SECONDS = 15.0


class Standing(NamedTuple):
    """Where a turn stands, read in one transaction."""

    row: turns.TurnRow
    holder: str | None
    approvals: list[Approval]

    @property
    def ended(self) -> bool:
        return self.row.status not in (turns.RUNNING, turns.PAUSED)

    @property
    def pending(self) -> list[Approval]:
        paused = self.row.status == turns.PAUSED
        return [approval for approval in self.approvals if paused and approval.decision is None]


def standing(tx: Tx, turn: str) -> Standing:
    row = turns.get(tx, turn)
    holder = sessions.get(tx, row.session).holder if row.status == turns.RUNNING else None
    return Standing(row, holder, approvals.of_turn(tx, turn))


@dataclass(frozen=True, slots=True)
class Admission:
    engine: Engine
    kit: Kit

    async def begin(
        self,
        turn: TurnState,
        files: Mapping[str, bytes],
        emit: Emit | None = None,
        output: type[BaseModel] | None = None,
    ) -> Passage:
        """Open a new turn. What a dead worker or a lapsed approval left open is closed first."""
        while True:
            claimed_at = time.time()
            claim = await self.engine.worker.begin(turn, self.kit.digest, files)
            if isinstance(claim, Claim):
                passage = self.engine.passage(self.kit, claim, emit, output)
                self.engine.opened(passage, claimed_at)
                return passage
            if claim.open_turn:
                await self._clear(await self._standing(claim.open_turn))

    async def _clear(self, now: Standing) -> None:
        row = now.row
        if now.pending and all(has_lapsed(approval) for approval in now.pending):
            await self._close(now, Fault("approval_expired", "Nobody decided the approval in time."))
        elif now.pending:
            waiting = ", ".join(f"{approval.id} ({approval.tool})" for approval in now.pending)
            raise SessionBusy(
                f"Session {row.session} is waiting for approval {waiting}; "
                f"approve or reject it, or cancel turn {row.id}."
            )
        elif (hold := self.engine.worker.holds.get(now.holder or "")) and hold.cancellation.is_set():
            await self.cancel(row.id)  # It is on its way out, as after a stream that was left early.
        elif await self._holder_is_gone(now):
            # The holder may have ended its turn since we looked, which frees the session as well.
            await self._close_for_the_dead(now)
        elif not now.ended:
            raise SessionBusy(f"Session {row.session} is running turn {row.id}; wait for it, or cancel it.")

    async def check(self, turn: str, answers: Answers) -> Standing:
        now = await self._standing(turn)
        check_answers(answers, now.approvals, turn, now.ended)
        if now.ended:
            raise AlreadyDecided(f"Turn {turn} has ended ({now.row.status}), so there is nothing to resume.")
        return now

    async def resume(
        self,
        turn: str,
        answers: Answers,
        by: str | None,
        reason: str | None,
        emit: Emit | None = None,
        output: type[BaseModel] | None = None,
    ) -> Passage:
        """Record the answers and take the turn, in one transaction."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            now = await self.check(turn, answers)
            if now.row.status == turns.PAUSED:
                changes = decided(now.approvals, answers, self.kit.parts, by, reason)
                claim = await self.engine.worker.reopen(now.row, None, partial(_record, changes))
                if claim:
                    passage = self.engine.passage(self.kit, claim, emit, output)
                    passage.run.tape.rare("setup", str, self.kit.digest)
                    return passage
            elif not await self._close_if_dead(now):
                if time.monotonic() > deadline:
                    raise SessionBusy(f"Turn {turn} is running, not paused; resume it when it asks.")
                # Another approver may be recording a decision on one of the turn's other calls.
                await asyncio.sleep(_POLL_SECONDS)

    async def cancel(self, turn_or_session: str) -> TurnState:
        """Stop the turn wherever it runs, and give it as it ended. One that has ended stays as it is."""
        store = self.engine.store
        turn = await store.aread(_turn_meant, turn_or_session)
        self.engine.worker.cancel({turn})
        await store.awrite(turns.request_cancel, turn)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (now := await self._standing(turn)).ended:
            if time.monotonic() > deadline:
                raise SessionBusy(f"Turn {turn} was told to stop, but its worker has not answered yet.")
            if now.row.status == turns.PAUSED:
                await self._close(now, cancelled())
            elif not await self._close_if_dead(now):
                await asyncio.sleep(_POLL_SECONDS)
        return await store.aread(turns.state, turn)

    async def follow(self, turn: str) -> TurnState:
        """Wait until a turn that somebody else runs has paused or ended."""
        while (now := await self._standing(turn)).row.status == turns.RUNNING:
            if not await self._close_if_dead(now):
                await asyncio.sleep(10 * _POLL_SECONDS)
        return await self.engine.store.aread(turns.state, turn)

    async def recover(self) -> list[TurnState]:
        running = await self.engine.store.aread(turns.running)
        closed = [await self._close_if_dead(await self._standing(turn)) for turn in running]
        return [turn for turn in closed if turn]

    async def _standing(self, turn: str) -> Standing:
        return await self.engine.store.aread(standing, turn)

    async def _holder_is_gone(self, now: Standing) -> bool:
        return now.holder is not None and not await self.engine.worker.is_alive(now.holder)

    async def _close_if_dead(self, now: Standing) -> TurnState | None:
        return await self._close_for_the_dead(now) if await self._holder_is_gone(now) else None

    async def _close_for_the_dead(self, now: Standing) -> TurnState | None:
        died = Fault("worker_died", "The worker stopped before the turn had ended.", Actor.LANGGRAPH)
        return await self._close(now, cancelled() if now.row.cancel else died)

    async def _close(self, now: Standing, why: Fault) -> TurnState | None:
        """End an open turn by the outcome table. None if somebody else got to it first."""
        effects: list[ledger.LedgerEntry] = []
        claim = await self.engine.worker.reopen(
            now.row, now.holder, lambda tx: effects.extend(ledger.of_turn(tx, now.row.id))
        )
        if not claim:
            return None
        passage = self.engine.passage(self.kit, claim)
        passage.halt = Halt(error=TurnError.of(why), envelopes=tuple(each.envelope for each in effects))
        return await self.engine.drive(passage)


def _record(changes: list[Approval], tx: Tx) -> None:
    for approval in changes:
        approvals.update(tx, approval)


def _turn_meant(tx: Tx, name: str) -> str:
    """The turn of that id, or else the latest turn of the session of that id."""
    if turns.find(tx, name):
        return name
    if latest := turns.of_session(tx, name, limit=1):
        return sessions.get(tx, name).open_turn or latest[0].id
    raise turns.unknown(name)
