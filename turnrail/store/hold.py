"""A worker's exclusive hold on a session, through which its turn writes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from turnrail.core.calls import Call, CallStatus, Envelope
from turnrail.core.cancellation import Cancellation, cancelled
from turnrail.core.errors import Fault, HoldLost, InvariantViolation, NotFound, StoreError
from turnrail.core.session import Exchange
from turnrail.core.turn import TurnState
from turnrail.store import approvals, ledger, recordings, sessions, turns
from turnrail.store.database import Store, Tx
from turnrail.store.recordings import Batch


@dataclass
class Hold:
    """Every write proves the hold first, in the same transaction, so a worker that lost it writes nothing."""

    store: Store
    token: str
    turn: str
    session: str
    batches: int = 0
    cancellation: Cancellation = field(default_factory=Cancellation)
    _backlog: list[Callable[[Tx], None]] = field(default_factory=list)
    """Writes that go with the next transaction, and are kept until one succeeds."""

    def add(self, batch: Batch) -> None:
        seq = self.batches
        self.batches += 1
        self._backlog.append(lambda tx: recordings.append(tx, self.turn, seq, batch))

    def _catch_up(self, tx: Tx, held: bool) -> None:
        if not held:
            raise self._lost()
        for write in self._backlog:
            write(tx)

    def _lost(self) -> HoldLost:
        return HoldLost(f"Another worker took over turn {self.turn}; read its outcome from the store.")

    def _is_good(self, tx: Tx) -> bool:
        return sessions.hand_on(tx, self.session, self.token, self.token)

    async def begin_effect(
        self, turn: TurnState, key: str, call: Call, approval: str | None
    ) -> Envelope | None:
        """Record durably that the call starts. Gives its earlier result instead if it has started before."""
        committing = False

        def begin(tx: Tx) -> ledger.LedgerEntry | None:
            nonlocal committing
            self._catch_up(tx, self._is_good(tx))
            turns.save(tx, turn, turns.RUNNING, self.batches)
            if turns.get(tx, self.turn).cancel:
                raise cancelled()
            if approval:
                _check(tx, approval, call)
            earlier = ledger.begin(tx, key, self.turn, self.session, call)
            committing = earlier is None
            return earlier

        try:
            earlier = await self.store.awrite(begin)
        except StoreError as error:
            if committing:
                # The commit may have gone through, though its reply did not. The call never starts.
                unstarted = Envelope.of(call, CallStatus.FAILED, error=str(error))
                self._backlog.append(lambda tx: _retract(tx, key, unstarted))
            raise
        self._backlog.clear()
        return earlier.envelope if earlier else None

    async def end_effect(self, key: str, envelope: Envelope) -> None:
        """Record how the call ended. If the store is down, that goes with the turn's next write."""
        self._backlog.append(lambda tx: ledger.finish(tx, key, envelope))
        with suppress(StoreError):
            # Not fenced: even a worker that lost its hold knows better than `unknown`.
            await self.store.awrite(ledger.finish, key, envelope)
            self._backlog.pop()

    async def check_approval(self, approval: str, call: Call) -> None:
        await self.store.aread(_check, approval, call)

    async def pause(self, turn: TurnState) -> None:
        def pause(tx: Tx) -> None:
            self._catch_up(tx, sessions.hand_on(tx, self.session, self.token, None))
            turns.save(tx, turn, turns.PAUSED, self.batches)
            approvals.ask(tx, turn.approvals)

        await self._let_go(pause, turns.PAUSED)

    async def end(self, turn: TurnState, exchange: Exchange | None) -> None:
        """Commit the outcome, and the exchange if the session is to change."""

        def end(tx: Tx) -> None:
            self._catch_up(tx, sessions.release(tx, self.session, self.token, exchange))
            turns.save(tx, turn, str(turn.outcome), self.batches)
            if turn.approvals:
                approvals.close_all(tx, self.turn)
            if turn.error:
                ledger.give_up(tx, self.turn)
            if exchange is None and any(e.envelope.changed_world for e in ledger.of_turn(tx, self.turn)):
                raise InvariantViolation(
                    f"Turn {self.turn} started a side effect, so it cannot be forgotten."
                )

        await self._let_go(end, str(turn.outcome))

    async def _let_go(self, write: Callable[[Tx], None], status: str) -> None:
        """A broken connection does not say whether its commit went through, so a second one looks."""

        def again(tx: Tx) -> None:
            if self._is_good(tx):
                return write(tx)
            row = turns.get(tx, self.turn)
            if (row.status, row.batches) != (status, self.batches):
                raise self._lost()
            return None

        try:
            await self.store.awrite(write)
        except HoldLost:
            raise
        except StoreError:
            await self.store.awrite(again)


def _retract(tx: Tx, key: str, unstarted: Envelope) -> None:
    with suppress(NotFound):
        ledger.finish(tx, key, unstarted)


def _check(tx: Tx, approval_id: str, call: Call) -> None:
    approval = approvals.get(tx, approval_id)
    if approval.tool != call.tool or approval.granted_args != call.args:
        raise Fault("not_approved", f"The store holds no approval of this call to {call.tool}.")
