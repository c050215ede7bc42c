"""Seeded turns that wander over the whole transition table, with a model that misbehaves at random."""

import asyncio
import random
from contextlib import aclosing

from turnrail import Agent, Evidence, Route, Router, Turn, tool
from turnrail.core.errors import CONTEXT_OVERFLOW, Fault
from turnrail.core.evidence import Findings
from turnrail.core.messages import Reply
from turnrail.testing import ScriptedModel, call

# Personal data makes the masking in each bundle real.
QUESTIONS = [
    "Where is order A-17? I am mei.lin@example.com.",
    "Please refund A-17, and ring me on +44 20 7946 0958.",
    "订单 A-17 可以退款吗？",
]
POLICY = "Refunds take 3 days. Write to help@example.com about anything else."


class Wanderer:
    def __init__(self, seed: int, store: str) -> None:
        self.random = random.Random(seed)
        self.effects: list[str] = []
        model = ScriptedModel(self._reply, repeat=True, context_window=4000)
        self.agent = Agent(
            model, tools=self._tools(), knowledge=self, router=Router(self._route), store=store
        )

    def _route(self, routing) -> Route:
        """Now and then it forbids the tool that the caller requires, which no plan can honour."""
        return Route(forbidden=("lookup",) if self.random.random() < 0.1 else ())

    async def start(self) -> None:
        """As a knowledge source, this needs no start."""

    async def find(self, queries, *, groups) -> Findings:
        if self.random.random() < 0.03:
            raise OSError("The index is offline.")
        return Findings(evidence=(Evidence(source="policy.md", text=POLICY),))

    def _tools(self):
        @tool(effect="read_only")
        def lookup(order_id: str) -> dict:
            """Look an order up."""
            return {"order_id": order_id, "total_cents": 4200, "email": "mei.lin@example.com"}

        @tool(effect="idempotent")
        def tag(order_id: str) -> str:
            """Tag an order."""
            self.effects.append("tag")
            return "tagged"

        @tool(effect="mutating", timeout=0.05)
        async def refund(order_id: str, cents: int) -> dict:
            """Refund an order."""
            self.effects.append("refund")
            await asyncio.sleep(5 if cents == 13 else 0)
            return {"refunded_cents": cents}

        return [lookup, tag, refund]

    def _reply(self, request):
        if request.prompt.purpose == "history_summary":
            return "The customer asked about order A-17."
        refund = call("refund", order_id="A-17", cents=self.random.choice([13, 100, 200, 300]))
        replies = [
            (5, "Refunds take 3 days."),
            (4, "Refunds take 45 days."),
            (2, call("lookup", order_id="A-17")),
            (3, call("tag", order_id="A-17")),
            (2, refund),
            (1, [refund, call("refund", order_id="B-2", cents=50), call("lookup", order_id=2)]),
            (2, Reply(text="Refunds take ", truncated=True)),
            (1, Reply(broken_markup="<tool_call>{")),
            (2, Fault(CONTEXT_OVERFLOW, "Too long.")),
            (0.5, Fault("model_unreachable", "Down.")),
            (0.5, Fault("stream_broken", "Dropped.", partial="Refunds")),
        ]
        return self.random.choices([reply for _, reply in replies], [weight for weight, _ in replies])[0]

    async def turn(self) -> Turn:
        """One turn to its end, in one of a few sessions."""
        pick = self.random.choice
        options = {
            "session": pick("abcdef"),
            "locale": pick(["en", "zh"]),
            "require": pick([[]] * 7 + [["lookup"]]),
        }
        turn = await self._watch(self.agent.astream(pick(QUESTIONS), **options))
        while turn.pending:
            if self.random.random() < 0.2:
                return await self.agent.acancel(turn.id)
            answer = pick(
                ["approve", "approve", "reject", {"order_id": "A-17", "cents": 5}, {"cents": "all"}]
            )
            turn = await self._watch(self.agent.astream_resume(turn.id, {pick(turn.pending).id: answer}))
        return turn

    async def _watch(self, stream) -> Turn:
        async with aclosing(stream) as events:
            async for event in events:
                if event.type == "done":
                    return event.turn
                if event.type == "state" and self.random.random() < 0.03:
                    break
        return await self.agent.aturn(event.turn_id)


def transitions(turn: Turn) -> set:
    return {(step.state, step.trigger) for step in turn.recording.turn.steps}
