"""An agent's real model and knowledge, with a scratch store and no way to change the world."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, RootModel

from turnrail.agent.agent import Agent
from turnrail.agent.turn import Turn
from turnrail.core.calls import Approval, CallStatus, Effect, Envelope
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.core.ids import new_id
from turnrail.core.recording import Recording
from turnrail.core.session import Exchange, Session
from turnrail.evals.cases import Case
from turnrail.evals.dataset import Place
from turnrail.store import sessions
from turnrail.tools.builtins.memory import memory_tools
from turnrail.tools.context import OutcomeUnknown, ToolContext, ToolError, ToolResult
from turnrail.tools.declaration import Tool

_RAN = (CallStatus.OK, CallStatus.FAILED, CallStatus.TIMED_OUT, CallStatus.UNKNOWN)


@dataclass
class _Scene:
    case: Case
    recording: Recording | None
    played: set[str] = field(default_factory=set)

    def recorded(self, tool: str, args: Mapping[str, Any]) -> Envelope | None:
        """The same call's results come in their order, and the last one repeats."""
        envelopes = self.recording.turn.envelopes if self.recording else ()
        same = [
            e for e in envelopes if (e.tool, e.args) == (tool, args) and e.status in _RAN and not e.invalid
        ]
        if not same:
            return None
        envelope = next((each for each in same if each.id not in self.played), same[-1])
        self.played.add(envelope.id)
        return envelope

    def decision(self, asked: Approval) -> Any:
        for earlier in self.recording.turn.approvals if self.recording else ():
            if (earlier.tool, earlier.args) == (asked.tool, asked.args) and earlier.decision:
                granted = earlier.granted_args
                if granted is None or asked.problem:
                    return "reject"
                return "approve" if granted == asked.args else granted
        return self.case.approvals


_scene: ContextVar[_Scene] = ContextVar("turnrail_scene")


class _RecordedMemory:
    """Recalls what the recording did, and keeps nothing."""

    async def recall(self, user: str, query: str) -> tuple[Evidence, ...]:
        recording = _scene.get().recording
        evidence = recording.turn.evidence if recording else ()
        return tuple(item for item in evidence if item.kind is EvidenceKind.MEMORY)

    async def write(self, user: str, key: str, text: str) -> None:
        """A rehearsal remembers nothing."""

    async def forget(self, user: str, key: str) -> bool:
        return True


@asynccontextmanager
async def rehearsing(agent: Agent, prompts: Place | None = None) -> AsyncIterator[Agent]:
    """A started twin of the agent. Enter it on the background loop, where MCP servers live."""
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="turnrail-eval-"))
        memory = _RecordedMemory() if agent.runtime.memory else None
        apart = {"store": Path(folder, "eval.db"), "observers": (), "secrets": agent.store.secrets}
        # Only a started toolbox knows an MCP server's tools, and starting the agent would write to its store.
        source = agent.variant(**apart, memory=memory or False, **({"prompts": prompts} if prompts else {}))
        await source.runtime.toolbox.start()
        stack.push_async_callback(source.runtime.toolbox.stop)
        added_by_agent = {tool.spec.name for tool in memory_tools(memory)} if memory else set()
        twin = source.variant(
            tools=[_harmless(t) for n, t in source.tools.items() if n not in added_by_agent]
        )
        stack.push_async_callback(_close, twin, agent)
        await twin.astart()
        yield twin


async def _close(twin: Agent, agent: Agent) -> None:
    if agent.lifecycle in ("ready", "running"):
        # The two share their models, which the agent still needs.
        await asyncio.to_thread((await twin.runtime.admission()).engine.worker.close)
    else:
        await twin.aclose()


def _harmless(tool: Tool) -> Tool:
    name = tool.spec.name

    async def run(args: Mapping[str, Any], context: ToolContext) -> Any:
        scene = _scene.get()
        if name in scene.case.results:
            return scene.case.results[name]
        # Documents are among the things that an eval tests, so a search is always made afresh.
        if name != "knowledge_search" and (envelope := scene.recorded(name, args)):
            return _result_of(envelope)
        if tool.spec.effect is Effect.READ_ONLY:
            return await tool.run(args, context)
        return {"ok": True}

    return replace(tool, run=run, function=None)


def _result_of(envelope: Envelope) -> ToolResult:
    if envelope.status is CallStatus.OK:
        return ToolResult(envelope.result, envelope.facts, envelope.evidence, envelope.trimmed)
    raise (OutcomeUnknown if envelope.status is CallStatus.UNKNOWN else ToolError)(envelope.error or "")


async def perform(twin: Agent, case: Case, recording: Recording | None) -> Turn:
    """Run the case's turn in a session of its own, deciding approvals unless the case expects the pause."""
    scene = _Scene(case, recording)
    _scene.set(scene)
    session = recording.session if recording and not case.history else _typed_history(case)
    session = session.but(id=new_id(12), user=case.user)
    await twin.store.awrite(sessions.seed, session)
    turn = await twin.arun(
        case.question,
        session=session.id,
        output=_output_type(recording.turn.request.output) if recording else None,
        **case.model_dump(include={"user", "groups", "locale", "require", "forbid"}),
    )
    while turn.pending and case.expect.outcome != "paused":
        turn = await twin.aresume(
            turn.id, {each.id: scene.decision(each) for each in turn.pending}, by="eval"
        )
    return turn


def _typed_history(case: Case) -> Session:
    exchanges = (Exchange(turn="", question=said.question, answer=said.answer) for said in case.history)
    return Session(id="", exchanges=tuple(exchanges))


def _output_type(schema: dict[str, Any] | None) -> type[BaseModel] | None:
    """A recording has the schema of the host's type, and the audit checks the answer against that."""
    if schema is None:
        return None

    class Recorded(RootModel[Any]):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
            return dict(schema or {})

    return Recorded
