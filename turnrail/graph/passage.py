"""A turn's passage through the table, one step at a time."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache

from langgraph.errors import GraphBubbleUp

from turnrail.core.cancellation import cancelled
from turnrail.core.errors import Fault, InvariantViolation
from turnrail.core.states import State, Trigger
from turnrail.core.turn import Step, TurnError, TurnState
from turnrail.graph.table import can_branch, next_state
from turnrail.nodes.abort_turn import abort_turn
from turnrail.nodes.audit_answer import audit_answer
from turnrail.nodes.await_approval import await_approval
from turnrail.nodes.branching import Halt, branch
from turnrail.nodes.build_prompt import build_prompt
from turnrail.nodes.commit_turn import commit_turn
from turnrail.nodes.execute_tools import execute_tools
from turnrail.nodes.gather_evidence import gather_evidence
from turnrail.nodes.generate_or_tool import generate_or_tool
from turnrail.nodes.interrupted_commit import interrupted_commit
from turnrail.nodes.plan_turn import plan_turn
from turnrail.nodes.regenerate_from_evidence import regenerate_from_evidence
from turnrail.nodes.run import Move, Run
from turnrail.trace.tape import describe

NODES: dict[State, Callable[[Run, TurnState], Awaitable[Move]]] = {
    State.PLAN_TURN: plan_turn,
    State.GATHER_EVIDENCE: gather_evidence,
    State.BUILD_PROMPT: build_prompt,
    State.GENERATE_OR_TOOL: generate_or_tool,
    State.AWAIT_APPROVAL: await_approval,
    State.EXECUTE_TOOLS: execute_tools,
    State.AUDIT_ANSWER: audit_answer,
    State.REGENERATE_FROM_EVIDENCE: regenerate_from_evidence,
    State.COMMIT_TURN: commit_turn,
    State.INTERRUPTED_COMMIT: interrupted_commit,
    State.ABORT_TURN: abort_turn,
}


@dataclass(slots=True)
class Passage:
    run: Run
    turn: TurnState
    halt: Halt | None = None
    """Set from outside to send the next step to a branch."""

    async def advance(self) -> TurnState:
        """Run the state that the turn is at, and move as the table says."""
        run, state = self.run, self.turn.at
        assert state is not None
        run.tape.enter(len(self.turn.steps), state)
        if run.emit:
            run.emit("state", state=state)
        turn, trigger = await (self._work(state) if can_branch(state) else NODES[state](run, self.turn))
        steps = (*turn.steps, _step(state, trigger))
        self.turn = turn.but(at=next_state(state, trigger), steps=steps, usage=run.usage)
        return self.turn

    async def _work(self, state: State) -> Move:
        run, turn = self.run, self.turn
        if not self.halt and run.live and run.live.hold.cancellation.is_set():
            self.halt = Halt(error=TurnError.of(cancelled()))
        halt = run.tape.rare("halt", Halt, self.halt)
        if not halt:
            try:
                return await NODES[state](run, turn)
            except Fault as fault:
                return branch(run, turn, fault)
            except (GraphBubbleUp, InvariantViolation):
                raise
            except Exception as error:
                return branch(run, turn, Fault("internal_error", describe(error)))
        return branch(run, turn, halt.error.fault(), {each.id: each for each in halt.envelopes})


@cache
def _step(state: State, trigger: Trigger) -> Step:
    return Step(state=state, trigger=trigger)
