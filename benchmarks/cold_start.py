"""Where a new process's time and memory go on the way to its first answer.

python -m benchmarks.cold_start
"""

import json
import subprocess
import sys
import tempfile
from statistics import median

from benchmarks.bytecode import compile_turnrail
from turnrail.testing import ScriptedServer

ROUNDS = 7
STAGES = {
    "Python, asyncio and pydantic": "import asyncio; from pydantic import BaseModel",
    "LangGraph, with langchain-core and langsmith": "import langgraph.graph",
    "langchain-openai, with the OpenAI SDK": "import langchain_openai",
    "aiohttp": "import aiohttp",
    "Turnrail and its smaller libraries": (
        "from turnrail import Agent, Model;"
        "agent = Agent(Model('m', base_url=sys.argv[1]), store=sys.argv[2]); agent.start()"
    ),
    "a first turn": "assert agent.run('Hi').outcome == 'committed'",
}
_OPENING = "import sys, time; from benchmarks.memory import peak_bytes"
_MARK = "print([time.process_time() * 1000, peak_bytes() / 1e6])"


def totals(url: str) -> list[list[float]]:
    """CPU milliseconds and peak megabytes at the end of each stage."""
    program = "\n".join([_OPENING, *(f"{code}\n{_MARK}" for code in STAGES.values())])
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([sys.executable, "-c", program, url, f"{folder}/a.db"])
    return [json.loads(line) for line in printed.splitlines()]


if __name__ == "__main__":
    compile_turnrail()
    with ScriptedServer("Hello.", repeat=True) as server:
        runs = [totals(server.url) for _ in range(ROUNDS)]
    print("| After loading | CPU so far, ms | Memory so far, MB |\n|---|--:|--:|")
    for label, samples in zip(STAGES, zip(*runs, strict=True), strict=True):
        cpu, memory = map(median, zip(*samples, strict=True))
        print(f"| {label} | {cpu:,.0f} | {memory:.0f} |")
