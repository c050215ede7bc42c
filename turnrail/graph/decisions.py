"""Reading an approver's answers."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from turnrail.core.calls import Approval, Call, Choice, Decision, Permission
from turnrail.core.errors import ConfigError, InputError, NotFound
from turnrail.nodes.run import Parts
from turnrail.store.approvals import closed
from turnrail.tools.arguments import schema_problem

Answers = Mapping[str, str | Mapping[str, Any]]
"""By approval id: "approve", "reject", or the edited arguments."""


def check_answers(answers: Answers, stored: Sequence[Approval], turn: str, ended: bool) -> None:
    """Refuse answers that name nothing, mean nothing or come too late, before any is recorded."""
    if not isinstance(answers, Mapping):
        raise InputError('Give decisions by approval id, as in {approval.id: "approve"}.')
    known = {approval.id: approval for approval in stored}
    for approval_id, answer in answers.items():
        if approval_id not in known:
            waiting = ", ".join(each.id for each in stored if each.decision is None and not ended) or "none"
            raise NotFound(f"Turn {turn} has no approval {approval_id!r}; waiting: {waiting}.")
        if not isinstance(answer, Mapping) and answer not in (Choice.APPROVE, Choice.REJECT):
            raise InputError(f'{answer!r:.60} is no decision; give "approve", "reject" or edited arguments.')
        if ended or known[approval_id].decision:
            raise closed(known[approval_id])


def has_lapsed(approval: Approval) -> bool:
    return approval.expires_at is not None and approval.expires_at <= time.time()


def decided(
    stored: Sequence[Approval], answers: Answers, parts: Parts, by: str | None, reason: str | None
) -> list[Approval]:
    """The pending approvals that change: answered, lapsed, or left waiting with the problem of an edit."""
    changed = []
    for approval in stored:
        if approval.decision is not None:
            continue
        if has_lapsed(approval):
            changed.append(approval.but(decision=Decision(choice=Choice.EXPIRE, at=time.time())))
        elif approval.id in answers:
            changed.append(_answered(approval, answers[approval.id], parts, by, reason))
    return changed


def _answered(
    approval: Approval, answer: str | Mapping[str, Any], parts: Parts, by: str | None, reason: str | None
) -> Approval:
    if answer != Choice.REJECT and approval.tool not in parts.tools:
        raise ConfigError(f"This agent has no tool {approval.tool!r}; approve with the agent that asked.")
    args = None
    if isinstance(answer, Mapping):
        try:
            args = orjson.loads(orjson.dumps(dict(answer)))
        except TypeError as error:
            raise InputError(f"Edited arguments must be JSON ({error}).") from None
        if problem := _edit_problem(approval, args, parts):
            return approval.but(problem=problem)
    choice = Choice(answer) if isinstance(answer, str) else Choice.EDIT
    decision = Decision(choice=choice, args=args, by=by, reason=reason, at=time.time())
    return approval.but(decision=decision, problem=None)


def _edit_problem(approval: Approval, args: dict[str, Any], parts: Parts) -> str | None:
    call, tool = Call(id=approval.call, tool=approval.tool, args=args), parts.tools[approval.tool]
    if problem := schema_problem(tool.spec, call.args) or tool.check(call.args):
        return problem
    ruling = parts.policy(call, tool.spec, approval.exposure)
    return (
        f"The policy denies these arguments. {ruling.reason}"
        if ruling.permission is Permission.DENY
        else None
    )
