"""A server delivers a run again when its worker has died. The run must not become a second turn."""

import hashlib
import itertools
from base64 import b32encode

from turnrail.core.states import Outcome
from turnrail.core.turn import TurnState
from turnrail.store import turns
from turnrail.store.database import Tx


def may_start_over(turn: TurnState) -> bool:
    """Its worker died before it had changed anything or asked anybody."""
    died = turn.error is not None and turn.error.code == "worker_died"
    return died and turn.outcome is Outcome.FAILED and not turn.approvals


def turn_of_run(tx: Tx, session: str, run: str) -> tuple[str, bool]:
    """The id of the run's turn, and whether an earlier delivery has begun it."""
    for attempt in itertools.count():
        digest = hashlib.sha256(repr((session, run, attempt)).encode()).digest()
        name = b32encode(digest).decode()[:12].lower()
        row = turns.find(tx, name)
        if row is None or (row.session == session and not may_start_over(turns.state(tx, name))):
            break
    return name, row is not None
