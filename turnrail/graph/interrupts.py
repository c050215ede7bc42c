"""Approvals in the shape of LangChain's human-in-the-loop middleware, which chat clients know."""

from collections.abc import Mapping, Sequence
from typing import Any

from turnrail.core.calls import Approval
from turnrail.core.errors import InputError
from turnrail.graph.decisions import Answers


def interrupt_value(pending: Sequence[Approval], problem: str | None = None) -> dict[str, Any]:
    """`problem` is why the last resume was refused. It is in the descriptions too, which clients show."""
    requests = [
        {
            "id": approval.id,
            "name": approval.tool,
            "args": approval.args,
            "risk": approval.risk.value,
            "description": " ".join(
                filter(None, (approval.reason, approval.warning, approval.problem, problem))
            ),
        }
        for approval in pending
    ]
    reviews = [
        {"action_name": approval.tool, "allowed_decisions": ["approve", "edit", "reject"]}
        for approval in pending
    ]
    value = {"action_requests": requests, "review_configs": reviews}
    return value | {"problem": problem} if problem else value


def read_resume(value: Any, asked: Sequence[Approval], *, needs_ids: bool) -> tuple[Answers, str | None]:
    """The answers and their reason. Decisions go in the order asked, unless each names its `id`."""
    decisions = value.get("decisions") if isinstance(value, Mapping) else None
    if not isinstance(decisions, list) or not all(isinstance(each, Mapping) for each in decisions):
        raise InputError('Resume with {"decisions": [{"type": "approve"}, ...]}.')
    ids = _ids_meant(decisions, asked, needs_ids)
    tools = {approval.id: approval.tool for approval in asked}
    answers = {id: _answer(each, tools.get(id)) for id, each in zip(ids, decisions, strict=True)}
    return answers, "; ".join(str(each["message"]) for each in decisions if each.get("message")) or None


def _ids_meant(decisions: list[Mapping[str, Any]], asked: Sequence[Approval], needs_ids: bool) -> list[str]:
    if ids := [str(each["id"]) for each in decisions if each.get("id") is not None]:
        if len(set(ids)) < len(decisions):
            raise InputError("Give every decision an id of its own, or give none an id.")
        return ids
    if needs_ids:
        raise InputError(
            "This turn has paused before, so a decision with no id may be an earlier one sent again. "
            "Give each decision its request's id, or resume by the interrupt's id or at its checkpoint."
        )
    if len(decisions) != len(asked):
        raise InputError(f"Give {len(asked)} decisions in order, or name each one's id.")
    return [approval.id for approval in asked]


def _answer(decision: Mapping[str, Any], tool: str | None) -> str | Mapping[str, Any]:
    match decision:
        case {"type": "approve" | "reject" as choice}:
            return str(choice)
        case {"type": "edit", "edited_action": {"args": dict(args), **rest}} if (
            rest.get("name", tool) == tool
        ):
            return args
    raise InputError("A decision is approve, reject, or edit with the same tool's args in edited_action.")
