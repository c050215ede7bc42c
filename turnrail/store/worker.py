"""This process as one worker among those that share a store."""

import asyncio
import itertools
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar

from turnrail.core.errors import StoreError
from turnrail.core.ids import new_id
from turnrail.core.session import Exchange, Session
from turnrail.core.turn import TurnState
from turnrail.store import blobs, sessions, turns
from turnrail.store.database import Store, Tx
from turnrail.store.hold import Hold
from turnrail.store.sessions import SessionRow

_POLL_SECONDS = 0.1
_CACHED_SESSIONS = 256
_ABANDONED = "abandoned"

Refusal = TypeVar("Refusal")


class Claim(NamedTuple):
    hold: Hold
    turn: TurnState
    session: Session


class Worker:
    """Takes and gives up holds, tells live holders from dead ones, and passes on requests to cancel."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.holds: dict[str, Hold] = {}
        """By token."""
        self._id = new_id(16)
        self._serial = itertools.count()
        self._abandoned: list[Hold] = []
        self._sessions: OrderedDict[str, tuple[str, Session]] = OrderedDict()
        self._lock = threading.Lock()
        self._closing = threading.Lock()
        self._watching = False

    async def begin(self, turn: TurnState, setup: str, files: Mapping[str, bytes]) -> Claim | SessionRow:
        """Open the turn, or give the row of a session that has one open."""
        request = turn.request
        hold = self._hold(turn.id, request.session)

        def begin(tx: Tx) -> Claim | SessionRow:
            head = sessions.claim(tx, request.session, request.user, turn.id, hold.token)
            if isinstance(head, SessionRow):
                return head
            turns.insert(tx, turn, head.length, setup)
            blobs.attach(tx, request.session, files)
            first_turn, known = self._sessions.get(request.session, ("", None))
            known = known if first_turn == head.first_turn else None
            session = sessions.load(tx, request.session, request.user, head.length, known)
            self._cache(head.first_turn, session)
            return Claim(hold, turn, session)

        return await self._claim(hold, begin)

    async def reopen(
        self, row: turns.TurnRow, previous: str | None, also: Callable[[Tx], None] | None = None
    ) -> Claim | None:
        """Take a paused turn, or a running one from a dead holder, and do `also` in the same transaction."""
        hold = self._hold(row.id, row.session)

        def reopen(tx: Tx) -> Claim | None:
            if not sessions.take_over(tx, row.session, row.id, previous, hold.token):
                return None
            if also:
                also(tx)
            turns.mark_running(tx, row.id)
            current, turn = turns.get(tx, row.id), turns.state(tx, row.id)
            hold.batches = current.batches
            if current.cancel:
                hold.cancellation.set()
            return Claim(hold, turn, sessions.load(tx, row.session, turn.request.user, row.base))

        return await self._claim(hold, reopen)

    def _hold(self, turn: str, session: str) -> Hold:
        return Hold(self.store, f"{self._id}.{next(self._serial)}", turn, session)

    async def _claim(self, hold: Hold, claim: Callable[[Tx], Claim | Refusal]) -> Claim | Refusal:
        def announced() -> Claim | Refusal:
            try:
                self.store.backend.announce(self._id)
                return self.store.write(claim)
            finally:
                if hold.token not in self.holds:
                    # The caller left, and may have given the hold up before the store had it.
                    self.abandon(hold)

        self.store.check_process()
        self.holds[hold.token] = hold
        self._watch()
        try:
            result = await self.store.offload(announced)
        except (StoreError, asyncio.CancelledError):
            # The claim may have been committed all the same.
            self.abandon(hold)
            raise
        except BaseException:
            self.release(hold)
            raise
        if not isinstance(result, Claim):
            self.release(hold)
        return result

    def _cache(self, first_turn: str, session: Session) -> None:
        with self._lock:
            self._sessions[session.id] = first_turn, session
            self._sessions.move_to_end(session.id)
            if len(self._sessions) > _CACHED_SESSIONS:
                self._sessions.popitem(last=False)

    def remember(self, session: Session, exchange: Exchange) -> None:
        """Spare the next turn a read of what this one has just committed."""
        first_turn, known = self._sessions.get(session.id, ("", None))
        if known is session:
            self._cache(first_turn, session.extended(exchange))

    def cancel(self, only: Container[str] | None = None) -> None:
        """Stop the turns that this worker runs: all of them, or only those with these ids."""
        for hold in self.holds.copy().values():
            if only is None or hold.turn in only:
                hold.cancellation.set()

    def release(self, hold: Hold) -> None:
        """Forget a hold that the store has already let go of."""
        self.holds.pop(hold.token, None)

    def abandon(self, hold: Hold) -> None:
        """Give up a hold that the store may still show, so that any worker can recover its turn."""
        self._abandoned.append(hold)
        self.release(hold)
        self._watch()

    async def is_alive(self, holder: str) -> bool:
        worker = holder.partition(".")[0]
        if worker == self._id or holder == _ABANDONED:
            return holder in self.holds
        return await self.store.offload(lambda: self.store.backend.is_alive(worker))

    def close(self) -> None:
        with self._closing:
            # Once the worker's lock is gone, its abandoned holds count as dead anyway.
            self._abandoned.clear()
            self.store.close()

    def _watch(self) -> None:
        with self._lock:
            if not self._watching:
                self._watching = True
                threading.Thread(target=self._poll, name="turnrail-watch", daemon=True).start()

    def _poll(self) -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            with self._lock:
                if not self.holds and not self._abandoned:
                    self._watching = False
                    return
            with self._closing, suppress(StoreError):
                self._look()

    def _look(self) -> None:
        if self.holds:
            self.store.backend.announce(self._id)
            self.cancel(set(self.store.read(turns.to_cancel)))
        while self._abandoned:
            hold = self._abandoned[0]
            self.store.write(sessions.hand_on, hold.session, hold.token, _ABANDONED)
            self._abandoned.pop(0)
