"""What the model is told about this request in particular: the plan, a retry, a rejected draft."""

from turnrail.core.sizes import Size, as_json
from turnrail.core.states import State
from turnrail.core.turn import Retry, TurnState
from turnrail.core.verdict import STRUCTURAL
from turnrail.prompts.budget import clipped
from turnrail.prompts.library import Prompts
from turnrail.prompts.results import Presenter

_MAX_ISSUES = 8
_ISSUE_ROOM = Size(400, 100)
_REJECTED_SHARE = 0.2


def is_regeneration(turn: TurnState) -> bool:
    return turn.at is State.REGENERATE_FROM_EVIDENCE


def turn_notes(
    prompts: Prompts, presenter: Presenter, turn: TurnState, tools: tuple[str, ...], room: Size
) -> list[str]:
    locale = turn.request.locale
    notes: list[str] = []
    if tools and (hint := _plan_hint(prompts, turn)):
        notes.append(hint)
    if turn.planned.clarify:
        notes.append(prompts.text("turn.clarify", locale))
    if is_regeneration(turn):
        notes.append(_rejection(prompts, presenter, turn, room * _REJECTED_SHARE))
    if tools and turn.retry in (Retry.MISSING_TOOL, Retry.BROKEN_CALL):
        missing = turn.missing_tools if turn.retry is Retry.MISSING_TOOL else ()
        notes.append(prompts.part("missing_tool", locale, tools=", ".join(missing)))
    elif turn.retry is Retry.SYNTHESIZE:
        notes.append(prompts.part("tool_result_synthesis", locale))
    elif turn.retry is Retry.DIRECT:
        notes.append(prompts.part("direct_answer", locale))
    if turn.request.output is not None:
        notes.append(prompts.text("turn.shape", locale, schema=as_json(turn.request.output)))
    return notes


def _plan_hint(prompts: Prompts, turn: TurnState) -> str:
    steps = turn.planned.execution.steps
    if not steps:
        return ""
    done = {each.tool for each in turn.prefilled if not each.invalid}
    left = [
        {"goal": step.goal, "tool": step.tool or "", "required": step.required}
        for step in steps
        if step.tool not in done
    ]
    return prompts.part("execution_plan", turn.request.locale, steps=left) if left else ""


def _rejection(prompts: Prompts, presenter: Presenter, turn: TurnState, room: Size) -> str:
    locale, attempt = turn.request.locale, turn.attempts[-1]
    mark = prompts.mark(locale)
    # The auditor quotes evidence as it is stored, unmasked.
    private = any(each.private for each in turn.evidence) or any(
        each.private or any(passage.private for passage in each.evidence) for each in turn.envelopes
    )
    found = attempt.verdict.issues[:_MAX_ISSUES]
    quote_room = _ISSUE_ROOM.capped(room * (0.5 / max(1, len(found))))
    issues = [
        {
            "code": issue.code,
            "advice": prompts.text(f"issue.{issue.code}", locale),
            "span": clipped(presenter.text(issue.span, private), quote_room, mark),
            "evidence": clipped(presenter.text(issue.evidence, private), quote_room, mark),
        }
        for issue in found
    ]
    if all(issue.code in STRUCTURAL for issue in found):
        draft = clipped(presenter.text(attempt.draft, private), room, mark)
        problems = [
            {"code": shown["code"], "advice": shown["advice"], "detail": clipped(detail, quote_room, mark)}
            for shown, detail in zip(issues, (presenter.text(i.message, private) for i in found), strict=True)
        ]
        return prompts.part("quality_rewrite", locale, draft=draft.strip(), issues=problems)
    return prompts.part("regeneration", locale, issues=issues, repeated=len(turn.attempts) > 1)
