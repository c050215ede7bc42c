"""One contender's process. It reads an order per line of stdin, and answers each with a line of JSON."""

import asyncio
import json
import os
import sys
import time
from contextlib import AsyncExitStack
from importlib import import_module
from pathlib import Path

from benchmarks.memory import peak_bytes
from benchmarks.peers import workload
from benchmarks.peers.contenders import Job

# Long enough for work that a framework leaves for after the turn to be counted with it.
_SETTLE_SECONDS = 0.01


class Worker:
    def __init__(self, module: str) -> None:
        self._module = f"benchmarks.peers.contenders.{module}"
        self._stack = AsyncExitStack()

    async def open(self, url: str, folder: str, handbook: bool) -> dict:
        await self.close()
        started = time.perf_counter()
        opening = import_module(self._module).open_agent(Job(url, Path(folder), handbook))
        self._talk = await self._stack.enter_async_context(opening)
        return {"seconds": time.perf_counter() - started, "memory": peak_bytes()}

    async def close(self) -> dict:
        await self._stack.aclose()
        return {}

    async def turns(self, sessions: list[str], text: str) -> dict:
        """One turn in each session, all at once."""
        workload.tool_runs.clear()
        cpu, wall = time.process_time(), time.perf_counter()
        turns = await asyncio.gather(*(self._turn(session, text, wall) for session in sessions))
        seconds = time.perf_counter() - wall
        await asyncio.sleep(_SETTLE_SECONDS)
        return {
            "cpu": time.process_time() - cpu,
            "seconds": seconds,
            "turns": turns,
            "tool_runs": workload.tool_runs.total(),
            "memory": peak_bytes(),
        }

    async def _turn(self, session: str, text: str, asked: float) -> dict:
        pieces, first = [], None
        async for piece in self._talk(session, text):
            first = first or time.perf_counter() - asked
            pieces.append(piece)
        return {
            "answer": "".join(pieces),
            "pieces": len(pieces),
            "first": first,
            "seconds": time.perf_counter() - asked,
        }


async def serve(module: str) -> None:
    # Whatever a framework prints goes to stderr, and cannot be taken for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    worker = Worker(module)
    try:
        while line := await asyncio.to_thread(sys.stdin.readline):
            order = json.loads(line)
            reply = await getattr(worker, order.pop("do"))(**order)
            print(json.dumps(reply), file=replies, flush=True)
    finally:
        await worker.close()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1]))
