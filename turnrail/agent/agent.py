"""The public Agent."""

import os
from collections.abc import AsyncGenerator, Generator, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from turnrail.agent import turns as carrying
from turnrail.agent.requests import ResumeOptions, TurnOptions, checked_id
from turnrail.agent.runtime import Runtime, knowledge_source, tool_entries
from turnrail.agent.streams import aevents, events
from turnrail.agent.turn import Event, Turn
from turnrail.audit.auditor import Auditor
from turnrail.core.background import wait
from turnrail.core.calls import Approval
from turnrail.core.errors import ConfigError
from turnrail.core.setup import Limits
from turnrail.core.sources import KnowledgeSource, MemorySource
from turnrail.models.resolve import resolve_model
from turnrail.nodes.planner.skills import load_skills
from turnrail.prompts.library import Prompts, load_sources
from turnrail.store import approvals, ledger, turns
from turnrail.store.database import Store
from turnrail.tools.declaration import Tool
from turnrail.tools.policy import Policy
from turnrail.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from turnrail.graph.decisions import Answers
    from turnrail.nodes.planner.router import Router
    from turnrail.trace.observers import Observer

Path = str | os.PathLike[str]


class Agent:
    """Answers from knowledge and acts through tools. Making one loads nothing; its first turn starts it.

    Every method has a blocking form and an async form, which share one engine.
    """

    def __init__(
        self,
        model: Any = None,
        *,
        instructions: str = "",
        tools: Iterable[Any] = (),
        knowledge: KnowledgeSource | None = None,
        auditor: Auditor | None = None,
        store: Path = "turnrail.db",
        memory: bool | MemorySource = False,
        skills: Iterable[Any] = (),
        router: "Router | None" = None,
        policy: Policy | None = None,
        prompts: Path | None = None,
        locale: str = "en",
        limits: Limits | None = None,
        observers: Sequence["Observer"] = (),
        secrets: Sequence[str] = (),
    ) -> None:
        self._given = {name: value for name, value in locals().items() if name != "self"}
        if not isinstance(instructions, str):
            raise ConfigError(f"instructions= takes text, not {type(instructions).__name__}.")
        if not isinstance(auditor, Auditor | None):
            raise ConfigError(
                f'auditor= takes an Auditor, such as Auditor(claims="off"), not {auditor!r:.40}.'
            )
        if not (router is None or hasattr(router, "route")):
            raise ConfigError(f"router= takes a Router, such as Router(rules), not {type(router).__name__}.")
        if not (policy is None or callable(policy)):
            raise ConfigError(f"policy= takes a function like default_policy, not {type(policy).__name__}.")
        if not (isinstance(memory, bool | None) or hasattr(memory, "recall")):
            raise ConfigError(f"memory= takes True or a MemorySource, not {type(memory).__name__}.")
        self.store = Store(store)
        knowledge = knowledge_source(knowledge)
        if memory is True:
            from turnrail.retrieval.memory import StoredMemory

            memory = StoredMemory(self.store)
        remembering = None if memory is False else memory
        self._runtime = Runtime(
            model=resolve_model(model),
            instructions=instructions,
            toolbox=Toolbox(tool_entries(tools, knowledge, remembering)),
            knowledge=knowledge,
            memory=remembering,
            auditor=auditor or Auditor(),
            skills=load_skills(skills),
            router=router,
            policy=policy,
            prompts=Prompts(load_sources(prompts)),
            limits=limits or Limits(),
            observers=observers,
            store=self.store,
            secrets=[secrets] if isinstance(secrets, str) else secrets,
        )
        self.locale = self._runtime.prompts.locale_for(locale)

    def variant(self, **changes: Any) -> "Agent":
        """Another agent, with the same arguments but for these. Closing either stops the parts they share."""
        return Agent(**self._given | changes)

    @property
    def runtime(self) -> Runtime:
        """The wired parts, for the server, the CLI and evals. Not a stable interface."""
        return self._runtime

    @property
    def tools(self) -> Mapping[str, Tool]:
        """By name. An MCP server's tools appear once the agent has started."""
        return self._runtime.toolbox.tools

    @property
    def lifecycle(self) -> str:
        """The lifecycle's state, such as `ready`."""
        return self._runtime.supervisor.state

    def run(self, text: str, **options: Unpack[TurnOptions]) -> Turn:
        """Run a turn until it ends or pauses for an approval."""
        return wait(self.arun(text, **options))

    async def arun(self, text: str, **options: Unpack[TurnOptions]) -> Turn:
        return await carrying.run(self._runtime, text, options, self.locale)

    def stream(self, text: str, **options: Unpack[TurnOptions]) -> Generator[Event, None, None]:
        """Run a turn and give its events, the last of which is `done`. Leaving early cancels it."""
        return events(partial(carrying.run, self._runtime, text, options, self.locale))

    def astream(self, text: str, **options: Unpack[TurnOptions]) -> AsyncGenerator[Event, None]:
        return aevents(partial(carrying.run, self._runtime, text, options, self.locale))

    def resume(self, turn: str, decisions: "Answers", **options: Unpack[ResumeOptions]) -> Turn:
        """Decide approvals, by id: "approve", "reject", or the edited arguments. Any process may do this."""
        return wait(self.aresume(turn, decisions, **options))

    async def aresume(self, turn: str, decisions: "Answers", **options: Unpack[ResumeOptions]) -> Turn:
        return await carrying.resume(self._runtime, turn, decisions, options)

    def stream_resume(
        self, turn: str, decisions: "Answers", **options: Unpack[ResumeOptions]
    ) -> Generator[Event, None, None]:
        return events(partial(carrying.resume, self._runtime, turn, decisions, options))

    def astream_resume(
        self, turn: str, decisions: "Answers", **options: Unpack[ResumeOptions]
    ) -> AsyncGenerator[Event, None]:
        return aevents(partial(carrying.resume, self._runtime, turn, decisions, options))

    def cancel(self, turn: str) -> Turn:
        """Stop a turn, named by its id or its session's, in any process. Gives it as it ended."""
        return wait(self.acancel(turn))

    async def acancel(self, turn: str) -> Turn:
        return Turn.of(await (await self._runtime.admission()).cancel(checked_id("turn", turn)), self.store)

    def recover(self) -> list[Turn]:
        """Close the turns of dead processes, and give them. Paused turns stay paused."""
        return wait(self.arecover())

    async def arecover(self) -> list[Turn]:
        if not await self.store.aread(turns.running):
            return []  # Without the second that loading the engine takes.
        return [Turn.of(state, self.store) for state in await (await self._runtime.admission()).recover()]

    def turn(self, turn: str) -> Turn:
        """A stored turn."""
        return Turn.of(self.store.read(turns.state, checked_id("turn", turn)), self.store)

    async def aturn(self, turn: str) -> Turn:
        return Turn.of(await self.store.aread(turns.state, checked_id("turn", turn)), self.store)

    def approvals(self) -> list[Approval]:
        """All that wait in the store, oldest first."""
        return self.store.read(approvals.pending)

    async def aapprovals(self) -> list[Approval]:
        return await self.store.aread(approvals.pending)

    def unknown_effects(self) -> list[ledger.LedgerEntry]:
        """Side effects that timed out or died in flight, and that nobody has looked into."""
        return self.store.read(ledger.unknown)

    async def aunknown_effects(self) -> list[ledger.LedgerEntry]:
        return await self.store.aread(ledger.unknown)

    def resolve_effect(
        self, key: str, *, happened: bool, by: str | None = None, note: str | None = None
    ) -> ledger.LedgerEntry:
        """Record what really became of an unknown effect."""
        return self.store.write(ledger.resolve, key, happened, by, note)

    async def aresolve_effect(
        self, key: str, *, happened: bool, by: str | None = None, note: str | None = None
    ) -> ledger.LedgerEntry:
        return await self.store.awrite(ledger.resolve, key, happened, by, note)

    def start(self) -> None:
        """Download, start and check the model, index the knowledge and start MCP servers."""
        wait(self.astart())

    async def astart(self) -> None:
        await self._runtime.supervisor.start()

    def close(self) -> None:
        """Let running turns end, then stop all that was started. Another turn starts it again."""
        wait(self.aclose())

    async def aclose(self) -> None:
        await self._runtime.stop()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        await self.astart()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()
