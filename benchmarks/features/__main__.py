"""python -m benchmarks.features

The model is a scripted server on loopback, in this process. Commands are timed from process start to exit.
"""

import os
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.bytecode import compile_turnrail
from benchmarks.features import agents, commands, turns
from benchmarks.features.inputs import copy_turn, write_pdf
from benchmarks.features.routes import by_api
from benchmarks.features.timing import heading
from turnrail.testing import ScriptedServer

_ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "1",
    "LANGSMITH_TRACING": "false",
}


def main() -> None:
    write_pdf(Path("5.pdf"), 5)
    line = write_pdf(Path("500.pdf"), 500)
    with agents.full_store() as agent:
        turn = by_api(agent, "Hi").id
        agent.store.write(copy_turn, turn, 100_000)
    heading("Feature", "Median ms")
    commands.basics()
    commands.large_result()
    commands.documents(line)
    turns.measure(line)
    heading("On a full store", "Median ms")
    commands.full_store(turn)


if __name__ == "__main__":
    compile_turnrail()
    model = ScriptedServer(turns.respond, repeat=True, side_calls=True, record=False)
    with model, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(_ENVIRONMENT | {agents.MODEL_URL: model.url})
        main()
