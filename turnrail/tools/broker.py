"""Decides what may run and in what order. All that it learns from outside passes through the tape."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from turnrail.core.calls import (
    Approval,
    Call,
    CallStatus,
    Choice,
    Effect,
    Envelope,
    Exposure,
    Permission,
    Ruling,
    ToolSpec,
)
from turnrail.core.cancellation import cancelled
from turnrail.core.errors import CANCELLED, Fault
from turnrail.core.setup import Setup
from turnrail.core.states import SpanName
from turnrail.core.turn import TurnState
from turnrail.tools.arguments import schema_problem
from turnrail.tools.executor import Executor
from turnrail.tools.policy import default_policy
from turnrail.trace.tape import Tape

Sight = Callable[[Call, ToolSpec], Exposure]


class Job(NamedTuple):
    """A call that is cleared to run."""

    call: Call
    key: str
    approval: Approval | None = None


@dataclass(frozen=True, slots=True)
class Broker:
    setup: Setup
    tape: Tape
    executor: Callable[[], Executor]
    """Called only inside recorded work, so replay needs none."""

    async def authorize(self, turn: TurnState, call: Call, exposure: Sight) -> Envelope | Approval | None:
        """The envelope of a call that will not run, the approval that it waits for, or None to run it."""
        if refusal := await self._screen(turn, call):
            return refusal
        spec = self.setup.specs[call.tool]
        seen = exposure(call, spec)
        ruling = await self._rule(call, spec, seen)
        if ruling.permission is Permission.DENY:
            return _denied(call, ruling)
        doubts: list[str] = []
        if not spec.effect.repeatable:
            key = self.tape.key("doubts")
            doubts = await self.tape.outside(key, list[str], lambda: self.executor().doubts(call))
        if ruling.permission is Permission.RUN and not doubts:
            if not turn.request.ask_first or spec.effect is Effect.READ_ONLY:
                return None
            ruling = ruling.but(reason="This turn goes over old ground, so the effect may have run before.")
        approval = await self._approval(turn, call, spec)
        return approval.but(reason=ruling.reason, exposure=seen, warning=_warning(turn, call, doubts))

    async def reconsider(self, turn: TurnState, job: Job, exposure: Sight) -> Envelope | None:
        """The envelope of a call that may no longer run. Tools and policy can change during a pause."""
        call = job.call
        if refusal := await self._screen(turn, call):
            return refusal
        spec = self.setup.specs[call.tool]
        ruling = await self._rule(call, spec, exposure(call, spec))
        if ruling.permission is Permission.DENY or (
            ruling.permission is Permission.APPROVAL and not job.approval
        ):
            return _denied(call, ruling)
        return None

    async def _rule(self, call: Call, spec: ToolSpec, seen: Exposure) -> Ruling:
        key = self.tape.key("ruling")
        if self.setup.has_policy:
            return await self.tape.outside(key, Ruling, lambda: self.executor().rule(call, spec, seen))
        return await self.tape.decide(key, Ruling, lambda: default_policy(call, spec, seen))

    async def _screen(self, turn: TurnState, call: Call) -> Envelope | None:
        offered = turn.planned.candidates
        if call.tool not in self.setup.specs:
            error = f"There is no tool {call.tool!r}. The tools are: {', '.join(offered) or 'none'}."
            return Envelope.of(call, CallStatus.FAILED, error=error, invalid=True)
        if call.tool not in offered:
            return Envelope.of(call, CallStatus.DENIED, error="This tool is not allowed in this turn.")
        if call.unparsed is not None:
            error = "The arguments are not a JSON object."
            return Envelope.of(call, CallStatus.FAILED, error=error, invalid=True)
        key, spec = self.tape.key("arguments"), self.setup.specs[call.tool]
        problem = await self.tape.decide(key, str | None, lambda: schema_problem(spec, call.args))
        if not problem:
            key = self.tape.key("types")
            problem = await self.tape.outside(
                key, str | None, lambda: self.executor().tools[call.tool].check(call.args)
            )
        if problem:
            return Envelope.of(call, CallStatus.FAILED, error=problem, invalid=True)
        rejected = [each for each in turn.envelopes if each.status is CallStatus.REJECTED]
        # Masking can make two calls alike, so this is a decision that a bundle can pin.
        key = self.tape.key("repeat")
        if len(rejected) > 0 and await self.tape.decide(key, bool, lambda: any(_same(rejected, call))):
            error = "This call was already rejected in this turn. Do not ask for it again."
            return Envelope.of(call, CallStatus.REJECTED, error=error)
        return None

    async def _approval(self, turn: TurnState, call: Call, spec: ToolSpec) -> Approval:
        now = await self.tape.outside(self.tape.key("clock"), float, time.time)
        patience = self.setup.limits.approval_seconds
        return Approval(
            id=f"{turn.id}-{len(turn.approvals) + 1}",
            turn=turn.id,
            session=turn.request.session,
            user=turn.request.user,
            call=call.id,
            tool=call.tool,
            args=call.args,
            risk=spec.risk,
            effect=spec.effect,
            requested_at=now,
            expires_at=now + patience if patience else None,
        )

    async def run(self, turn: TurnState, jobs: Sequence[Job]) -> tuple[dict[str, Envelope], Fault | None]:
        """Envelopes by call id, and the fault that stopped the rest from starting, if one did."""
        envelopes: dict[str, Envelope] = {}
        for group in _groups(jobs, self.setup.specs):
            if len(group) == 1:
                results = [await self._run_one(turn, group[0])]
            else:
                results = await asyncio.gather(*(self._run_one(turn, job) for job in group))
            envelopes.update((envelope.id, envelope) for envelope, _ in results)
            if fault := next((fault for _, fault in results if fault), None):
                return envelopes, fault
        return envelopes, None

    async def _run_one(self, turn: TurnState, job: Job) -> tuple[Envelope, Fault | None]:
        call, approval = job.call, job.approval.id if job.approval else None
        key = self.tape.key("tool")
        with self.tape.span(SpanName.RUN_TOOLS, tool=call.tool, call=call.id, entry=key) as span:
            try:
                envelope = await self.tape.outside(
                    key, Envelope, lambda: self.executor().perform(turn, call, job.key, approval)
                )
                fault = _fault_of(envelope)
            except Fault as raised:
                fault = raised
                status = CallStatus.CANCELLED if fault.code == CANCELLED else CallStatus.FAILED
                envelope = Envelope.of(call, status, error=fault.message)
            span.set(status=envelope.status)
        if job.approval and job.approval.decision and job.approval.decision.choice is Choice.EDIT:
            envelope = envelope.but(edited=True)
        return envelope, fault


def open_jobs(turn: TurnState) -> tuple[list[Job], dict[str, Envelope]]:
    """The open round's calls that are cleared to run, and the envelopes of those that are not."""
    refused = {envelope.id: envelope for envelope in turn.refusals}
    approvals = {approval.call: approval for approval in turn.approvals}
    jobs = []
    for index, call in enumerate(turn.rounds[-1].calls):
        if call.id in refused:
            continue
        key = f"{turn.id}-{len(turn.rounds)}-{index + 1}"
        approval = approvals.get(call.id)
        if approval is None:
            jobs.append(Job(call, key))
        elif (args := approval.granted_args) is not None:
            jobs.append(Job(call.but(args=args), key, approval))
        elif decision := approval.decision:
            lapsed = decision.choice is Choice.EXPIRE
            error = "Nobody approved the call in time." if lapsed else "The approver rejected the call."
            error += f" Reason: {decision.reason}" if decision.reason else ""
            refused[call.id] = Envelope.of(call, CallStatus.REJECTED, error=error)
    return jobs, refused


def _groups(jobs: Sequence[Job], specs: Mapping[str, ToolSpec]) -> Iterator[list[Job]]:
    """Neighbouring parallel-safe reads go together. All else goes alone, in the model's order."""
    reads: list[Job] = []
    for job in jobs:
        spec = specs.get(job.call.tool)
        if spec and spec.effect is Effect.READ_ONLY and spec.parallel:
            reads.append(job)
            continue
        if reads:
            yield reads
            reads = []
        yield [job]
    if reads:
        yield reads


def _fault_of(envelope: Envelope) -> Fault | None:
    if envelope.status is CallStatus.UNKNOWN:
        return Fault(
            "effect_unknown",
            f"Nobody knows whether {envelope.tool} took effect. {envelope.error or ''} "
            "Check, then record it with `turnrail effects`.",
        )
    if envelope.status is CallStatus.CANCELLED:
        return cancelled()
    return None


def _denied(call: Call, ruling: Ruling) -> Envelope:
    return Envelope.of(call, CallStatus.DENIED, error=ruling.reason or "The policy denies this call.")


def _same(envelopes: Sequence[Envelope], call: Call) -> list[Envelope]:
    return [each for each in envelopes if each.tool == call.tool and each.args == call.args]


def _warning(turn: TurnState, call: Call, doubts: Sequence[str]) -> str | None:
    if doubts:
        return f"The same call may already have taken effect: the outcome of {', '.join(doubts)} is unknown."
    if any(earlier.changed_world for earlier in _same(turn.envelopes, call)):
        return "The same call has already run in this turn."
    return None
