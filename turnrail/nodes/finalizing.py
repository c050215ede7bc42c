"""What the three final states share."""

from turnrail.core.evidence import EvidenceKind
from turnrail.core.outcomes import check_outcome
from turnrail.core.session import Exchange
from turnrail.core.states import Outcome, SpanName, Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.exposure import brought_in
from turnrail.nodes.run import Move, Run


def finalize(run: Run, turn: TurnState, outcome: Outcome, exchange: Exchange | None) -> Move:
    with run.tape.span(SpanName.FINALIZE_TURN, outcome=outcome):
        turn = turn.but(outcome=outcome)
        check_outcome(turn, session_written=exchange is not None)
        run.exchange = exchange
    return Move(turn, Trigger.FINISHED)


def exchange_of(turn: TurnState, answer: str | None) -> Exchange:
    cited = {citation.number for citation in turn.attempts[-1].verdict.citations} if answer else set()
    # The rounds keep their own results; this keeps what no round holds.
    kept = (EvidenceKind.DATA, EvidenceKind.TOOL)
    seen = list(brought_in(turn))
    return Exchange(
        turn=turn.id,
        question=turn.request.text,
        attachments=turn.request.attachments,
        rounds=turn.rounds,
        answer=answer,
        error=turn.error.code if turn.error else None,
        evidence=tuple(item for item in turn.evidence if item.number in cited or item.kind in kept),
        untrusted=any(each.untrusted for each in seen),
        private=any(each.private for each in seen),
        summary=turn.summary,
    )
