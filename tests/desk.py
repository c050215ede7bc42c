"""The shop that the engine's tests share. Run as a module, it is another process on the same store."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from turnrail import Agent, ToolContext, TurnrailError, tool
from turnrail.testing import ScriptedModel, call

ROOT = Path(__file__).parents[1]
REFUND = call("refund", order_id="A-17", cents=1250)
LOOKUP = call("lookup", order_id="A-17")


class Desk(ExitStack):
    def __init__(self, store, folder):
        super().__init__()
        self.store, self.folder = store, Path(folder)

    @property
    def effects(self):
        log = self.folder / "effects"
        return log.read_text().splitlines() if log.exists() else []

    def _did(self, line):
        with open(self.folder / "effects", "a") as log:
            print(line, file=log)

    def tools(self):
        @tool(effect="read_only")
        def lookup(order_id: str) -> dict:
            """Look an order up."""
            return {"order_id": order_id, "status": "shipped", "total_cents": 4200}

        @tool(effect="mutating", risk="high")
        def refund(order_id: str, cents: int, context: ToolContext) -> dict:
            """Refund an order."""
            self._did(f"refund {order_id} {cents}")
            if order_id == "DIE":
                os.kill(os.getpid(), signal.SIGKILL)
            return {"order_id": order_id, "refunded_cents": cents, "key": context.idempotency_key}

        @tool(effect="idempotent")
        def tag(order_id: str) -> str:
            """Tag an order."""
            self._did(f"tag {order_id}")
            return "tagged"

        @tool(effect="external_action", timeout=0.05)
        async def mail(to: str) -> str:
            """Send a mail, slowly."""
            self._did(f"mail {to}")
            await asyncio.sleep(60)

        @tool(effect="read_only", timeout=120)
        async def linger() -> str:
            """Take a long time."""
            (self.folder / "lingering").touch()
            await asyncio.sleep(120)

        return [lookup, refund, tag, mail, linger]

    def agent(self, *replies, **options):
        """A new agent, as a restart would give, with its scripted model in `self.model`."""
        self.model = options.pop("model", None) or ScriptedModel(*replies)
        agent = Agent(self.model, **{"tools": self.tools(), "store": self.store} | options)
        self.callback(agent.close)
        return agent

    def spawn(self, *words):
        command = [sys.executable, "-m", "tests.desk", self.store, str(self.folder), *words]
        process = self.enter_context(subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True))
        self.callback(process.kill)
        return process

    def wait_for(self, name):
        deadline = time.monotonic() + 90
        while not (self.folder / name).exists():
            assert time.monotonic() < deadline, f"{name} never appeared"
            time.sleep(0.005)


def approve_all(agent, turn, **options):
    return agent.resume(turn.id, {approval.id: "approve" for approval in turn.pending}, **options)


def _other_process(desk, job, *words):
    if job == "linger":
        return desk.agent(call("linger"), "Done.").run("Wait.", session=words[0]).outcome
    if job == "chat":
        agent = desk.agent(model=ScriptedModel("Hello.", repeat=True))
        return {agent.run("Hi.", session=words[0]).outcome for _ in range(10)}.pop()
    turn, approval, name = words
    agent = desk.agent("Done.")
    agent.start()
    (desk.folder / name).touch()
    desk.wait_for("go")
    return agent.resume(turn, {approval: "approve"}, by=name).outcome


if __name__ == "__main__":
    with Desk(*sys.argv[1:3]) as other:
        try:
            print(json.dumps(_other_process(other, *sys.argv[3:])))
        except TurnrailError as error:
            print(json.dumps(type(error).__name__))
