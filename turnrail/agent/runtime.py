"""An agent's parts, wired together and started when first needed."""

import asyncio
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from turnrail.audit.auditor import Auditor
from turnrail.core.errors import ConfigError
from turnrail.core.messages import ChatModel
from turnrail.core.plan import Skill
from turnrail.core.redaction import real_secrets
from turnrail.core.setup import Limits, Setup
from turnrail.core.sources import KnowledgeSource, MemorySource
from turnrail.nodes.planner.skills import check_skills
from turnrail.prompts.library import Prompts
from turnrail.store import blobs
from turnrail.store.database import Store, scrubbed
from turnrail.tools.policy import Policy, default_policy
from turnrail.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from turnrail.graph.admission import Admission
    from turnrail.graph.engine import Kit
    from turnrail.graph.supervisor import Supervisor
    from turnrail.nodes.planner.router import Router
    from turnrail.trace.observers import Observer


@dataclass
class Runtime:
    model: ChatModel
    instructions: str
    toolbox: Toolbox
    knowledge: KnowledgeSource | None
    memory: MemorySource | None
    auditor: Auditor
    skills: tuple[Skill, ...]
    router: "Router | None"
    policy: Policy | None
    prompts: Prompts
    limits: Limits
    observers: Sequence["Observer"]
    store: Store
    secrets: Sequence[str]

    def __post_init__(self) -> None:
        self._admission: Admission | None = None
        self._lock = threading.Lock()
        self.outputs: dict[str, type[BaseModel]] = {}
        """The `output` types of the turns that paused in this process."""
        if not all(real_secrets([secret]) for secret in self.secrets):
            raise ConfigError(
                "A value in secrets= is None, or too short or plain to be told from ordinary text; drop it."
            )
        of_models = (secret for model in self.models for secret in model.secrets)
        self.store.secrets = real_secrets([*self.secrets, *self.toolbox.secrets, *of_models])

    @property
    def models(self) -> list[ChatModel]:
        others = [self.auditor.judge, *(self.router.models if self.router else ())]
        return list({id(model): model for model in (self.model, *others) if model}.values())

    @cached_property
    def supervisor(self) -> "Supervisor":
        from turnrail.graph.supervisor import Supervisor

        with self._lock:
            made = Supervisor(self.models, self._start, self.toolbox.stop, self._cancel_turns)
            supervisor: Supervisor = self.__dict__.setdefault("supervisor", made)
            return supervisor

    async def admission(self) -> "Admission":
        """The way in to the engine. Cancelling and recovering need this and no started model."""
        return self._admission or await asyncio.to_thread(self._load)

    def _load(self) -> "Admission":
        from turnrail.graph.admission import Admission
        from turnrail.graph.engine import Engine
        from turnrail.trace.observers import Observers

        with self._lock:
            if self._admission is None:
                engine = Engine(self.store, Observers(self.observers, self.store.secrets))
                self._admission = Admission(engine, self._kit())
            return self._admission

    def _kit(self) -> "Kit":
        from turnrail.graph.engine import Kit
        from turnrail.nodes.run import Parts

        tools = dict(self.toolbox.tools)
        setup = Setup(
            instructions=scrubbed(self.instructions, self.store.secrets),
            tools=tuple(tool.spec for tool in tools.values()),
            skills=self.skills,
            limits=self.limits,
            audit=self.auditor.settings,
            prompts=self.prompts.sources,
            has_knowledge=self.knowledge is not None,
            has_memory=self.memory is not None,
            has_router=self.router is not None,
            has_policy=self.policy is not None,
        )
        policy = self.policy or default_policy
        parts = Parts(self.model, tools, policy, self.knowledge, self.memory, self.router, self.auditor.judge)
        return Kit(setup, self.prompts, parts)

    async def start_tools(self) -> None:
        await self.toolbox.start()
        check_skills(self.skills, self.toolbox.tools)

    async def _start(self) -> None:
        await self.store.offload(self.store.open)
        await self.start_tools()
        if self.knowledge is not None:
            await self.knowledge.start()
        await asyncio.to_thread(self.prompts.warm)
        admission, kit = await self.admission(), self._kit()
        digest = await self.store.awrite(blobs.put_setup, kit.setup)
        self._admission = replace(admission, kit=replace(kit, digest=digest))

    def _cancel_turns(self) -> None:
        if self._admission:
            self._admission.engine.worker.cancel()

    async def stop(self) -> None:
        await self.supervisor.stop()
        await asyncio.to_thread(self._admission.engine.worker.close if self._admission else self.store.close)


def tool_entries(
    tools: Iterable[Any], knowledge: KnowledgeSource | None, memory: MemorySource | None
) -> list[Any]:
    """The host's tools, with those built-ins in place that work on the agent's own sources."""
    if isinstance(tools, str) or not isinstance(tools, Iterable) or hasattr(tools, "keys"):
        tools = [tools]
    entries = list(tools)
    named = [entry for entry in entries if isinstance(entry, str)]
    own = []
    if knowledge is not None and "knowledge_search" in named:
        from turnrail.tools.builtins.knowledge_search import knowledge_search_tool

        own.append(knowledge_search_tool(knowledge))
    if memory is not None:
        from turnrail.tools.builtins.memory import memory_tools

        own.extend(memory_tools(memory))
    made = {tool.spec.name for tool in own}
    return [entry for entry in entries if not (isinstance(entry, str) and entry in made)] + own


def knowledge_source(knowledge: Any) -> KnowledgeSource | None:
    if knowledge is None or hasattr(knowledge, "start"):
        source: KnowledgeSource | None = knowledge
        return source
    raise ConfigError(f'knowledge= takes Knowledge("folder/"), not {type(knowledge).__name__}.')
