"""The agent under test, and a clerk who uses it and writes down all that it is told."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.campaign.journal import Journal
from benchmarks.campaign.model import CENTS, ModelServer
from turnrail import Agent, Model, ToolContext, Turn, TurnrailError, tool
from turnrail.core.calls import Approval
from turnrail.store import sessions


@dataclass(frozen=True)
class Site:
    """What one scenario runs on."""

    store: str
    model: ModelServer
    journal: Journal
    seed: int


def _tools(journal: Journal, reach: Callable[[str], None]) -> list[Any]:
    def act(context: ToolContext, name: str, **args: Any) -> None:
        reach("tool, before its effect")
        journal.note("effect", tool=name, key=context.idempotency_key, turn=context.turn, **args)
        reach("tool, after its effect")

    @tool(effect="read_only")
    def balance() -> dict:
        """Look the account up."""
        return {"standing": "good", "cents": 420_000}

    @tool(effect="idempotent")
    def flag(context: ToolContext) -> str:
        """Flag the account as active."""
        act(context, "flag")
        return "flagged"

    @tool(effect="mutating", risk="high")
    def pay(payee: str, cents: int, context: ToolContext) -> str:
        """Pay somebody."""
        act(context, "pay", payee=payee, cents=cents)
        return "paid"

    return [balance, flag, pay]


class Clerk:
    """Each call gives the turn, or else the error that it raised."""

    def __init__(self, site: Site, name: str, reach: Callable[[str], None] = len, **options: Any) -> None:
        self.name, self.journal = name, site.journal
        self.random = random.Random(f"{site.seed} {name}")
        self.model = Model("scripted", base_url=site.model.url, can_judge=False, **options)
        self.agent = Agent(self.model, tools=_tools(site.journal, reach), store=site.store)

    async def _told(self, request: Awaitable[Turn]) -> Turn | Exception:
        try:
            turn = await request
        except Exception as error:
            ours = isinstance(error, TurnrailError)
            self.journal.note("error", type=type(error).__name__, message=str(error), ours=ours)
            return error
        self.journal.note(
            "turn",
            id=turn.id,
            outcome=turn.outcome,
            error=turn.error and f"{turn.error.code} ({turn.error.actor})",
            message=turn.error and turn.error.message,
            approvals=[[each.id, each.decision and each.decision.by] for each in turn.approvals],
        )
        return turn

    async def ask(self, session: str, payments: int = 0) -> Turn | Exception:
        """No payee is named twice, so a second payment to one is a repeated effect."""
        payees = [f"payee-{self.random.getrandbits(64):x}" for _ in range(payments)]
        text = f"Pay {' and '.join(payees)}." if payees else "How does my account stand?"
        return await self._told(self.agent.arun(text, session=session))

    async def decide(self, approval: Approval, choice: str) -> Turn | Exception:
        edited = approval.args | {"cents": CENTS - 1}
        granted = {"approve": approval.args, "edit": edited}.get(choice)
        if granted:
            self.journal.note("consent", by=self.name, **granted)
        answers = {approval.id: edited if choice == "edit" else choice}
        return await self._told(self.agent.aresume(approval.turn, answers, by=self.name))

    async def cancel(self, turn: str) -> Turn | Exception:
        return await self._told(self.agent.acancel(turn))

    async def finish(self, turn: Turn | Exception) -> Turn | Exception:
        """Decide the turn's approvals, one at a time."""
        while isinstance(turn, Turn) and turn.pending:
            choice = self.random.choice(["approve", "approve", "approve", "edit", "reject"])
            turn = await self.decide(self.random.choice(turn.pending), choice)
        return turn

    async def serve(self, session: str, payments: int = 0) -> Turn | Exception:
        """A whole turn, after whatever approvals the session was left waiting for."""
        turn = await self.ask(session, payments)
        if type(turn).__name__ == "SessionBusy":
            waiting = await self._waiting(session)
            if waiting:
                await self.finish(waiting)
                turn = await self.ask(session, payments)
        return await self.finish(turn)

    async def _waiting(self, session: str) -> Turn | None:
        try:
            row = await self.agent.store.aread(sessions.get, session)
            return await self.agent.aturn(row.open_turn) if row.open_turn and not row.holder else None
        except TurnrailError:
            return None

    async def insist(self, session: str, payments: int = 0) -> None:
        """Serve a session that has no excuse for failing."""
        turn = await self.serve(session, payments)
        if not isinstance(turn, Turn) or turn.outcome != "committed":
            why = turn.error if isinstance(turn, Turn) else turn
            self.journal.note("violation", text=f"session {session} did not take its next turn: {why!r}")
