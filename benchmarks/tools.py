"""Wall time of cancelling, of parallel reads and of large results, and the CPU time of one call.

Usage: python benchmarks/tools.py [--runs 20]
"""

import argparse
import asyncio
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from turnrail import Agent, Auditor, Call, Model, Permission, Ruling, ToolContext, tool
from turnrail.testing import ScriptedModel, ScriptedServer, call
from turnrail.tools.arguments import schema_problem
from turnrail.tools.builtins import SearxNG, run_command, web_search
from turnrail.tools.running import run_tool


def report(label, seconds):
    median, worst = 1000 * statistics.median(seconds), 1000 * max(seconds)
    print(f"{label:<42} median {median:8.2f} ms   worst {worst:8.2f} ms")


def agent_of(model, tools, folder):
    allowed = Ruling(permission=Permission.RUN)
    options = {"auditor": Auditor(claims="off"), "policy": lambda *_: allowed}
    return Agent(model, tools=tools, store=folder / "agent.db", **options)


async def cancel(label, model, tools, folder, runs):
    """From `cancel` until the turn is over. The work touches the file `begun` once it is in flight."""
    seconds, begun = [], folder / "begun"
    async with agent_of(model, tools, folder) as agent:
        for run in range(runs):
            session = f"{label} {run}"
            running = asyncio.create_task(agent.arun("Go.", session=session))
            while not begun.exists():
                assert not running.done(), running.result().error
                await asyncio.sleep(0.005)
            start = time.perf_counter()
            await agent.acancel(session)
            turn = await running
            seconds.append(time.perf_counter() - start)
            assert turn.outcome in ("stopped", "interrupted_committed"), turn.outcome
            for pid in begun.read_text().split():
                state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout
                assert state.strip()[:1] in (b"", b"Z"), f"process {pid} is left"
            begun.unlink()
            assert (await agent.arun("Hi.", session=session)).outcome == "committed"
    report(f"cancel during {label}", seconds)


async def cancels(folder, runs):
    begun = folder / "begun"

    @tool(effect="read_only")
    async def linger():
        begun.touch()
        await asyncio.sleep(60)

    @tool(effect="read_only")
    def block(context: ToolContext):
        begun.touch()
        context.cancellation.wait()

    async def silence(reader, writer):
        begun.touch()
        await reader.read()
        writer.close()

    with ScriptedServer(lambda request: linger(), "Hello.", repeat=True) as server:
        await cancel("a model call", Model("scripted", base_url=server.url), [], folder, runs)
    async with await asyncio.start_server(silence, "127.0.0.1", 0) as silent:
        search = web_search(SearxNG(f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}"))
        argv = ["sh", "-c", "sleep 60 & echo $$ $! > pids; mv pids begun; wait"]
        # A command that was cancelled once is in doubt, and would ask before it ran again.
        commands = (call("run_command", argv=[*argv, str(n)]) for n in range(runs))
        for label, declared, first in [
            ("an async tool", linger, call("linger")),
            ("a blocking tool", block, call("block")),
            ("a subprocess", run_command(["sh"], cwd=folder), lambda request: next(commands)),
            ("a web search", search, call("web_search", query="cedar")),
        ]:
            model = ScriptedModel(first, "Hello.", repeat=True)
            await cancel(label, model, [declared], folder, runs)


async def five_reads(folder, runs):
    def blocking(n: int):
        time.sleep(0.2)

    async def awaiting(n: int):
        await asyncio.sleep(0.2)

    for function in (blocking, awaiting):
        model = ScriptedModel([call("read", n=n) for n in range(5)], "Done.", repeat=True)
        seconds, cpu = [], []
        async with agent_of(model, [tool(function, name="read", effect="read_only")], folder) as agent:
            for _ in range(runs + 1):
                start, used = time.perf_counter(), time.process_time()
                turn = await agent.arun("Go.")
                cpu.append(time.process_time() - used)
                seconds.append(time.perf_counter() - start)
                assert [each.status for each in turn.calls] == ["ok"] * 5
        report(f"whole turn, five 200 ms {function.__name__} reads", seconds[1:])
        report("CPU of that turn", cpu[1:])


async def cpu_of(label, declared, runs, repeats=1):
    asked, seconds = Call(id="c", tool=declared.spec.name, args={"order_id": "A-17"}), []
    for _ in range(runs + 1):
        start = time.process_time()
        for _ in range(repeats):
            assert not (schema_problem(declared.spec, asked.args) or declared.check(asked.args))
            assert (await run_tool(declared, asked, ToolContext())).status == "ok"
        seconds.append((time.process_time() - start) / repeats)
    report(f"CPU, {label}", seconds[1:])


async def costs(runs):
    orders = [{"id": f"A-{n}", "cents": 100 + n, "note": "fine " * 13} for n in range(50_000)]

    def small(order_id: str):
        return orders[17]

    async def small_async(order_id: str):
        return orders[17]

    def large(order_id: str):
        return {"orders": orders}

    await cpu_of("one blocking call", tool(small), runs, 100)
    await cpu_of("one async call", tool(small_async), runs, 100)
    await cpu_of("a 5 MB result", tool(large), runs)
    await cpu_of("a 5 MB untrusted result", tool(large, trust="untrusted"), runs)


async def main(runs):
    with tempfile.TemporaryDirectory() as scratch:
        await cancels(Path(scratch), runs)
        await five_reads(Path(scratch), runs)
    await costs(runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    asyncio.run(main(parser.parse_args().runs))
