"""Whether a call runs, waits for approval or is denied."""

from collections.abc import Callable

from turnrail.core.calls import Call, Effect, Exposure, Permission, Risk, Ruling, ToolSpec, Trust

Policy = Callable[[Call, ToolSpec, Exposure], Ruling]

_RUN, _ASK, _DENY = Permission.RUN, Permission.APPROVAL, Permission.DENY
_EFFECTS = (Effect.READ_ONLY, Effect.IDEMPOTENT, Effect.MUTATING, Effect.EXTERNAL_ACTION)
_TABLE = {
    Trust.LOCAL: dict(zip(_EFFECTS, (_RUN, _RUN, _ASK, _DENY), strict=True)),
    Trust.HOST: dict(zip(_EFFECTS, (_RUN, _RUN, _ASK, _ASK), strict=True)),
    Trust.UNTRUSTED: dict(zip(_EFFECTS, (_RUN, _ASK, _DENY, _DENY), strict=True)),
}


def default_policy(call: Call, spec: ToolSpec, exposure: Exposure) -> Ruling:
    """The trust and effect table. Risk and exposure can turn a run into a question, and loosen nothing."""
    permission = _TABLE[spec.trust][spec.effect]
    cell = f"its effect is {spec.effect} and its trust is {spec.trust}"
    if permission is _DENY:
        reason = f"The policy denies {spec.name}: {cell}. Only the host can declare it otherwise."
        return Ruling(permission=_DENY, reason=reason)
    reasons = [cell] if permission is _ASK else []
    if spec.risk is Risk.HIGH:
        reasons.append("its risk is high")
    if exposure.untrusted:
        if spec.effect is not Effect.READ_ONLY:
            reasons.append("the model has read untrusted content")
        if spec.url_argument and not exposure.url_given:
            reasons.append("neither the user nor a search result gave this URL")
        if spec.network and exposure.private:
            reasons.append(
                "it uses the network while private results and untrusted content are in the prompt"
            )
    if not reasons:
        return Ruling(permission=_RUN)
    return Ruling(permission=_ASK, reason=f"{spec.name} needs approval: {'; '.join(reasons)}.")
