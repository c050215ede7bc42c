"""The four outcomes, and what must hold for each."""

from turnrail.core.calls import CallStatus
from turnrail.core.errors import CANCELLED, InvariantViolation
from turnrail.core.states import Outcome, State
from turnrail.core.turn import TurnState


def check_outcome(turn: TurnState, session_written: bool) -> None:
    """Raise unless the turn's outcome is the first that fits. `turn.at` is the state that ends it."""
    envelopes, error = turn.envelopes, turn.error
    changed = any(envelope.changed_world for envelope in envelopes)
    unknown = any(envelope.status is CallStatus.UNKNOWN for envelope in envelopes)
    audited = (
        bool(turn.attempts) and turn.attempts[-1].verdict.passed and turn.attempts[-1].draft == turn.draft
    )
    untouched = not session_written and not changed
    holds = {
        Outcome.COMMITTED: (
            turn.at is State.COMMIT_TURN and session_written and not error and not unknown and audited
        ),
        Outcome.INTERRUPTED_COMMITTED: session_written and error and (changed or turn.draft),
        Outcome.STOPPED: untouched and error and error.code == CANCELLED,
        Outcome.FAILED: untouched and error,
    }
    fitting = next((outcome for outcome, fits in holds.items() if fits), None)
    if fitting is not turn.outcome:
        raise InvariantViolation(
            f"Turn {turn.id} ended as {turn.outcome}, but {fitting or 'nothing'} fits it."
        )
