"""Pass the draft or reject it."""

import orjson
from pydantic import ValidationError

from turnrail.audit.case import Case
from turnrail.audit.review import review
from turnrail.audit.structure import read_json
from turnrail.core.errors import Fault
from turnrail.core.states import Actor, Trigger
from turnrail.core.turn import Attempt, TurnState
from turnrail.core.verdict import Issue, IssueCode, Severity, Verdict
from turnrail.nodes.branching import branch
from turnrail.nodes.model_calls import asker
from turnrail.nodes.numbering import all_evidence
from turnrail.nodes.run import Move, Run


async def audit_answer(run: Run, turn: TurnState) -> Move:
    tape, judge = run.tape, asker(run, turn, lambda parts: parts.judge)
    verdict = await tape.decide(
        tape.key("verdict"), Verdict, lambda: review(_case(run, turn), run.setup.audit, judge, tape.span)
    )
    if verdict.passed and turn.request.output:
        issue = await tape.outside(
            tape.key("output"), Issue | None, lambda: _refused_by_type(run, turn.draft)
        )
        verdict = Verdict(issues=(issue,)) if issue else verdict
    turn = turn.but(attempts=(*turn.attempts, Attempt(draft=turn.draft, verdict=verdict)))
    if run.emit:
        run.emit("audit", verdict=verdict)
    if verdict.passed:
        return Move(turn, Trigger.AUDIT_PASSED)
    if len(turn.attempts) <= run.setup.limits.regenerations:
        return Move(turn, Trigger.AUDIT_REJECTED)
    codes = ", ".join(dict.fromkeys(issue.code for issue in verdict.issues))
    message = f"The audit rejected every one of the model's {len(turn.attempts)} drafts ({codes})."
    return branch(run, turn, Fault("audit_failed", message, Actor.LLM))


def _case(run: Run, turn: TurnState) -> Case:
    session, envelopes = run.session.summarised(turn.summary), turn.envelopes
    skills = [skill.instructions for skill in run.setup.skills if skill.name in turn.planned.skills]
    return Case(
        answer=turn.draft,
        question=turn.request.text,
        instructions="\n\n".join([run.setup.instructions, *skills]),
        evidence=all_evidence(turn),
        envelopes=envelopes,
        earlier=session.exchanges,
        summary=session.summary.text if session.summary else "",
        grounded=turn.searched or bool(envelopes),
        output=turn.request.output,
        can_judge=turn.capabilities.can_judge,
    )


def _refused_by_type(run: Run, draft: str) -> Issue | None:
    """The host's own validators can refuse what the JSON Schema allows."""
    try:
        if run.world.output:
            run.world.output.model_validate_json(orjson.dumps(read_json(draft)))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return Issue(code=IssueCode.STRUCTURALLY_INCOMPLETE, severity=Severity.MAJOR, message=problems)
    return None
