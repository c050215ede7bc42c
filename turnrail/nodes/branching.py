"""Leaving the main path: on a fault, a cancel, a spent limit or a dead worker."""

from collections.abc import Mapping

from turnrail.core.calls import CallStatus, Envelope
from turnrail.core.errors import CANCELLED, Fault
from turnrail.core.record import Record
from turnrail.core.redaction import Redactor
from turnrail.core.states import Trigger
from turnrail.core.turn import Retry, TurnError, TurnState
from turnrail.nodes.numbering import numbered_envelopes
from turnrail.nodes.run import Move, Run
from turnrail.tools.broker import open_jobs


class Halt(Record):
    """A reason, from outside, for a step not to run."""

    error: TurnError
    envelopes: tuple[Envelope, ...] = ()
    """What the ledger knows of the open round's calls."""


def branch(run: Run, turn: TurnState, fault: Fault, ran: Mapping[str, Envelope] | None = None) -> Move:
    turn = close_round(turn, ran or {})
    if fault.partial:
        turn = turn.but(draft=(turn.draft if turn.retry is Retry.CONTINUE else "") + fault.partial)
    message = Redactor(run.secrets).text(fault.message)
    turn = turn.but(error=TurnError(code=fault.code, actor=fault.actor, message=message))
    stream_broke = bool(fault.partial) and fault.code != CANCELLED
    keep = stream_broke or any(envelope.changed_world for envelope in turn.envelopes)
    return Move(turn, Trigger.INTERRUPTED if keep else Trigger.ABORTED)


def close_round(turn: TurnState, ran: Mapping[str, Envelope]) -> TurnState:
    """Give every call of the open round a result, so that no history holds a call without one."""
    if not turn.rounds or turn.rounds[-1].envelopes:
        return turn
    known = {**open_jobs(turn)[1], **ran}
    round = turn.rounds[-1]
    envelopes = (
        known.get(call.id) or Envelope.of(call, CallStatus.CANCELLED, error="The turn ended before this ran.")
        for call in round.calls
    )
    closed = round.but(envelopes=numbered_envelopes(turn, envelopes))
    return turn.but(rounds=(*turn.rounds[:-1], closed), refusals=())
