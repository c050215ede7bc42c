"""Search knowledge and memory, and run the required read-only tools, ahead of the model."""

import asyncio
from collections.abc import Awaitable, Sequence
from functools import partial
from typing import Any

from turnrail.core.calls import Call, Envelope
from turnrail.core.evidence import Evidence, Findings
from turnrail.core.states import SpanName, Trigger
from turnrail.core.turn import TurnState
from turnrail.nodes.exposure import exposure
from turnrail.nodes.model_calls import asker
from turnrail.nodes.numbering import evidence_of, numbered
from turnrail.nodes.planner.plan import replan
from turnrail.nodes.run import Move, Parts, Run
from turnrail.retrieval.rewriting import rewrite_query
from turnrail.store.database import scrubbed
from turnrail.tools.broker import Job


async def gather_evidence(run: Run, turn: TurnState) -> Move:
    calls = [
        Call(id=f"prefill{index:02}", tool=step.tool, args=step.args)
        for index, step in enumerate(turn.planned.execution.steps)
        if step.tool and step.required and step.read_only and step.args is not None
    ]
    searching = run.setup.has_knowledge and "knowledge_search" not in turn.planned.forbidden
    recalling = run.setup.has_memory and turn.request.user is not None
    if not (calls or searching or recalling):
        return Move(turn, Trigger.EVIDENCE_GATHERED)
    with run.tape.span(SpanName.PREFILL_TOOLS) as span:
        lookups = [look(run, turn) for look, on in ((_search, searching), (_recall, recalling)) if on]
        prefilled, *results = await _all_ended(_prefill(run, turn, calls), *lookups)
        fetched = (item for envelope in prefilled for item in evidence_of(envelope))
        found = (item.but(text=scrubbed(item.text, run.secrets)) for result in results for item in result)
        evidence = numbered([*fetched, *found])
        span.set(evidence=len(evidence), tools=[envelope.tool for envelope in prefilled])
    if run.emit:
        for envelope in prefilled:
            run.emit("tool", call=envelope)
    plan = replan(turn.planned, prefilled)
    turn = turn.but(searched=searching, evidence=evidence, prefilled=tuple(prefilled), plan=plan)
    return Move(turn, Trigger.EVIDENCE_GATHERED)


async def _all_ended(*work: Awaitable[Any]) -> list[Any]:
    """Every part must have ended before a fault leaves the step."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


async def _prefill(run: Run, turn: TurnState, calls: Sequence[Call]) -> Sequence[Envelope]:
    """Calls that the broker will not run outright are left for the model to make."""
    broker, seen = run.broker, partial(exposure, run.session, turn)
    cleared = [call for call in calls if await broker.authorize(turn, call, seen) is None]
    envelopes, fault = await broker.run(turn, [Job(call, f"{turn.id}-{call.id}") for call in cleared])
    if fault:
        raise fault
    return list(envelopes.values())


async def _search(run: Run, turn: TurnState) -> Sequence[Evidence]:
    async def find(queries: Sequence[str], parts: Parts) -> Findings:
        assert parts.knowledge
        return await parts.knowledge.find(queries, groups=turn.request.groups)

    queries: Sequence[str] = (turn.request.text,)
    findings = await run.fetch(run.tape.key("search"), Findings, partial(find, queries))
    if findings.needs_rewrite:
        with run.tape.span(SpanName.REWRITE_QUERY) as span:
            queries = await rewrite_query(asker(run, turn), turn.request.text, run.session.exchanges)
            span.set(queries=queries)
        if len(queries) > 1:
            findings = await run.fetch(run.tape.key("search"), Findings, partial(find, queries))
    return findings.evidence


async def _recall(run: Run, turn: TurnState) -> Sequence[Evidence]:
    async def recall(parts: Parts) -> tuple[Evidence, ...]:
        assert parts.memory and turn.request.user
        return await parts.memory.recall(turn.request.user, turn.request.text)

    return await run.fetch(run.tape.key("memory"), tuple[Evidence, ...], recall)
