"""Running cases, on their recordings or on an agent's live model."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any
from unittest import SkipTest

from turnrail.agent.agent import Agent
from turnrail.agent.turn import Turn
from turnrail.core.background import wait
from turnrail.core.errors import InputError, TurnrailError
from turnrail.core.messages import ChatModel, ModelRequest
from turnrail.core.recording import Recording
from turnrail.core.redaction import Redactor
from turnrail.evals.cases import Case, audit_name
from turnrail.evals.checks import Matcher, judged, mismatches
from turnrail.evals.dataset import Place, load_cases, load_recording, save_recording
from turnrail.evals.rehearsal import perform, rehearsing
from turnrail.evals.replay import replay
from turnrail.evals.results import CaseResult, EvalRun, Mismatch, Status, outline, run_id, timings
from turnrail.models.resolve import resolve_model
from turnrail.prompts.asking import Asker
from turnrail.prompts.library import Prompts, load_sources
from turnrail.trace.bundle import Bundle
from turnrail.trace.report import build_report, traceable


def run_evals(
    cases: Place | Iterable[Case] = "evals",
    agent: Agent | None = None,
    *,
    version: str | None = None,
    judge: Any = None,
    prompts: Place | None = None,
    concurrency: int = 4,
    record: bool = False,
    progress: Callable[[CaseResult], None] | None = None,
) -> EvalRun:
    """Run a dataset live on `agent`, or with no agent on its recordings. No side effect ever runs.

    `judge` is a model; by default it is the agent's. `prompts` is a folder of overrides to try. `record`
    keeps the turn of each case that passes as its recording.
    """
    chosen = load_cases(cases) if isinstance(cases, str) or not isinstance(cases, Iterable) else list(cases)
    if concurrency < 1:
        raise InputError(f"concurrency is at least 1, not {concurrency}.")
    if record and agent is None:
        raise InputError("Only a live run can record; give an agent, or --live.")
    started = time.time()
    runner = _Runner(
        prompts=prompts,
        wording=agent.runtime.prompts if agent and not prompts else Prompts(load_sources(prompts)),
        judge=None if judge is None else resolve_model(judge),
        record=record,
    )
    try:
        results = wait(runner.run_all(chosen, agent, concurrency, progress))
    finally:
        if runner.judge and isinstance(judge, str):
            wait(runner.judge.stop())
    name = run_id(started)
    return EvalRun(
        id=name,
        version=version or name,
        mode="live" if agent else "recorded",
        started_at=started,
        results=results,
    )


def check_case(case: Case, agent: Agent | None = None, *, judge: Any = None) -> CaseResult:
    """Run one case as a test: it fails or is skipped as the case is."""
    __tracebackhide__ = True
    (result,) = run_evals([case], agent, judge=judge).results
    if result.status == "skipped":
        raise SkipTest(result.note)
    if result.is_bad:
        raise AssertionError("\n".join([f"{case.name}:", *result.problems, "", *result.outline]))
    return result


def judge_of(agent: Agent) -> ChatModel | None:
    """The auditor's judge, or else the agent's model if that is fit to judge."""
    model = agent.runtime.model
    return agent.runtime.auditor.judge or (model if model.capabilities.can_judge else None)


@dataclass
class _Runner:
    prompts: Place | None
    wording: Prompts
    judge: ChatModel | None
    record: bool
    twin: Agent | None = None

    async def run_all(
        self,
        cases: list[Case],
        agent: Agent | None,
        concurrency: int,
        progress: Callable[[CaseResult], None] | None,
    ) -> tuple[CaseResult, ...]:
        # A replay is all computation, so more at once would only take more memory.
        room = asyncio.Semaphore(concurrency if agent or self.judge else 1)

        async def run_one(case: Case) -> CaseResult:
            async with room:
                result = await self._timed(case)
            if progress:
                progress(result)
            return result

        async with AsyncExitStack() as stack:
            if self.judge:
                if self.judge.missing() == "weights":
                    await self.judge.download()
                await self.judge.start()
            if agent:
                self.twin = await stack.enter_async_context(rehearsing(agent, self.prompts))
                self.judge = self.judge or judge_of(agent)
            await asyncio.to_thread(self.wording.warm)
            tasks = [asyncio.create_task(run_one(case)) for case in cases]
            stack.push_async_callback(_end, tasks)
            return tuple(await asyncio.gather(*tasks))

    async def _timed(self, case: Case) -> CaseResult:
        started = time.perf_counter()
        redactor = Redactor(
            [*(self.twin.store.secrets if self.twin else ()), *(self.judge.secrets if self.judge else ())]
        )
        try:
            result = await self._run(case, redactor)
        except (TurnrailError, OSError) as error:
            result = _result(case, "error", note=str(error))
        result = CaseResult.model_validate(await asyncio.to_thread(traceable, result, redactor))
        return result.but(name=case.name, tags=case.tags, seconds=round(time.perf_counter() - started, 3))

    async def _run(self, case: Case, redactor: Redactor) -> CaseResult:
        bundle = await asyncio.to_thread(load_recording, case)
        source = bundle.recording if bundle else None
        matcher = Matcher.of(source) if source else Matcher()
        found: list[Mismatch] = []
        if self.twin:
            if source and _has_attachments(source):
                return _result(case, "skipped", note="A recording does not hold its attachments.")
            turn = await perform(self.twin, case, source)
        elif bundle:
            turn, found = await asyncio.to_thread(self._replayed, case, bundle, matcher)
        else:
            return _result(
                case, "skipped", note="It has no recording; run it with --live, and --record to make one."
            )
        report = await asyncio.to_thread(lambda: build_report(turn.recording, redactor))
        found += mismatches(case.expect, turn, audit_name(report), matcher)
        unjudged = bool(case.expect.judge and not self.judge and not found)
        if case.expect.judge and self.judge:
            found += await judged(self._asker(self.judge), case.question, case.expect.judge, turn.answer)
        status: Status = "failed" if found else "skipped" if unjudged else "passed"
        if self.record and status == "passed":
            await asyncio.to_thread(lambda: save_recording(case, turn.bundle()))
        return _result(
            case,
            status,
            note="Its answer needs a judge; give one with --judge." if unjudged else "",
            mismatches=tuple(found),
            usage=turn.usage,
            outline=outline(report),
            timings=timings(report),
        )

    def _replayed(self, case: Case, bundle: Bundle, matcher: Matcher) -> tuple[Turn, list[Mismatch]]:
        played, asked = replay(bundle, prompts=self.prompts), bundle.recording.turn.request.text
        if not matcher.holds(case.question.strip(), asked.strip()):
            return played.turn, [
                Mismatch(check="recorded question", expected=repr(case.question), got=repr(asked))
            ]
        if (differs := played.difference) is None:
            return played.turn, []
        where = f"replay of step {differs.step} ({differs.state}), {differs.what}"
        return played.turn, [
            Mismatch(check=where, expected=repr(differs.recorded), got=repr(differs.replayed))
        ]

    def _asker(self, judge: ChatModel) -> Asker:
        return Asker(lambda prompt: judge.complete(ModelRequest(prompt)), self.wording, "en")


async def _end(tasks: list[asyncio.Task[CaseResult]]) -> None:
    """After Ctrl-C, turns in flight must end before their store is removed."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _result(case: Case, status: Status, **details: Any) -> CaseResult:
    return CaseResult(name=case.name, tags=case.tags, status=status, **details)


def _has_attachments(recording: Recording) -> bool:
    return bool(recording.turn.request.attachments or any(e.attachments for e in recording.session.exchanges))
