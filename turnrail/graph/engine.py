"""Runs the graph over a held session, and commits how it pauses or ends."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from turnrail.core.errors import InvariantViolation, StoreError
from turnrail.core.recording import Span
from turnrail.core.setup import Setup
from turnrail.core.states import Actor, SpanName
from turnrail.core.turn import TurnError, TurnState
from turnrail.graph.build import build_graph, configured, step_passage
from turnrail.graph.interrupts import interrupt_value
from turnrail.graph.passage import Passage
from turnrail.nodes.branching import Halt
from turnrail.nodes.run import Emit, Parts, Run, World
from turnrail.prompts.library import Prompts
from turnrail.store import recordings
from turnrail.store.database import Store
from turnrail.store.recordings import Batch
from turnrail.store.saver import BatchedSaver
from turnrail.store.worker import Claim, Worker
from turnrail.trace.observers import Observers
from turnrail.trace.tape import SpanWatcher, Tape, describe

_SPANS_PER_BATCH = 100_000
"""Keeps span ids distinct and in order when several processes carry one turn."""


@dataclass(frozen=True, slots=True)
class Kit:
    """What an agent runs its turns with."""

    setup: Setup
    prompts: Prompts
    parts: Parts
    digest: str = ""
    """Where the store keeps `setup`."""


class Engine:
    def __init__(self, store: Store, observers: Observers) -> None:
        self.store = store
        self.worker = Worker(store)
        self.saver = BatchedSaver(store)
        self.graph = build_graph(step_passage).compile(checkpointer=self.saver, name="turnrail")
        self._observers = observers

    def passage(
        self, kit: Kit, claim: Claim, emit: Emit | None = None, output: type[BaseModel] | None = None
    ) -> Passage:
        hold, turn, session = claim
        tape = Tape(self._watcher(turn), hold.batches * _SPANS_PER_BATCH)
        assert turn.at
        tape.enter(len(turn.steps), turn.at)

        def flush() -> None:
            hold.add(Batch(tape.drain(), self.saver.drain(turn.id)))

        world = World(kit.parts, hold, flush, self.worker.is_alive, output)
        run = Run(kit.setup, kit.prompts, session, tape, _pause, self.store.secrets, emit, world, turn.usage)
        return Passage(run, turn)

    def opened(self, passage: Passage, claimed_at: float) -> None:
        """Account for the time before the first node."""
        turn, tape = passage.turn, passage.run.tape
        request = turn.request
        accepting = tape.span(SpanName.ACCEPT_REQUEST, locale=request.locale, characters=len(request.text))
        with accepting.began(turn.started_at):
            loading = tape.span(SpanName.LOAD_SESSION, exchanges=passage.run.session.length)
            with loading.began(claimed_at):
                pass

    def _watcher(self, turn: TurnState) -> SpanWatcher | None:
        observers = self._observers
        if not observers:
            return None

        def watch(span: Span, ended: bool) -> None:
            (observers.span_ended if ended else observers.span_started)(turn.id, turn.request.session, span)

        return watch

    async def drive(self, passage: Passage, *, fresh: bool = False) -> TurnState:
        """Run the graph until the turn pauses or ends, and commit that."""
        try:
            await self._run_graph(passage, fresh)
        except BaseException:
            self.abandon(passage)
            raise
        return await self.settle(passage)

    async def _run_graph(self, passage: Passage, fresh: bool) -> None:
        if outer := var_child_runnable_config.get():
            # Inside another graph, this one must not become its subgraph. Callbacks carry over.
            var_child_runnable_config.set({"callbacks": outer.get("callbacks")})
        config = configured(passage)
        try:
            resuming = not fresh and not passage.halt
            if fresh:
                self.saver.begin(passage.turn.id)
            if not (resuming and await self._is_checkpointed(passage.turn, config)):
                await self._invoke({"turn": passage.turn}, config)
            if resuming and passage.turn.at:
                await self._invoke(Command(resume=True), config)
        except InvariantViolation:
            raise
        except Exception as error:
            # A checkpoint that cannot be read is our store's failure, not the engine's.
            ours = isinstance(error, StoreError)
            code, actor = ("store_error", Actor.FSM) if ours else ("engine_error", Actor.LANGGRAPH)
            failure = TurnError(code=code, actor=actor, message=describe(error))
            await self.wind_down(passage, Halt(error=failure))

    async def _invoke(self, entry: Any, config: RunnableConfig) -> None:
        await self.graph.ainvoke(entry, config, durability="sync")

    async def _is_checkpointed(self, turn: TurnState, config: RunnableConfig) -> bool:
        """False for a turn that paused on a server, which keeps its checkpoints itself."""
        latest = await self.saver.aget_tuple(config)
        return latest is not None and latest.checkpoint["channel_values"]["turn"].steps == turn.steps

    async def wind_down(self, passage: Passage, halt: Halt) -> None:
        """Take the turn to its end by the table alone, when the graph can no longer run it."""
        passage.halt = halt
        while passage.turn.at:
            await passage.advance()

    async def settle(self, passage: Passage) -> TurnState:
        """The one committer: write the pause or the end, and let go of the session."""
        run, turn = passage.run, passage.turn
        hold = run.world.hold
        try:
            run.world.flush()
            await (hold.pause(turn) if turn.at else hold.end(turn, run.exchange))
        except BaseException as error:
            self.abandon(passage)
            if type(error) is StoreError:
                remedy = f"Turn {turn.id} may be unsaved; if so, recover() or the next turn closes it."
                raise StoreError(f"{error} {remedy}") from error
            raise
        if run.exchange:
            self.worker.remember(run.session, run.exchange)
        self.worker.release(hold)
        if self._observers and not turn.at:
            with suppress(StoreError):
                self._observers.turn_ended(await self.store.aread(recordings.load, turn.id, run.session))
        return turn

    def abandon(self, passage: Passage) -> None:
        self.saver.drain(passage.turn.id)
        self.worker.abandon(passage.run.world.hold)


def _pause(turn: TurnState) -> None:
    interrupt(interrupt_value(turn.pending))
