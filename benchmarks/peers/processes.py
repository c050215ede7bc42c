"""The peers' environment, and the server and workers as the runner sees them."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks.peers.server import Script

ROOT = Path(__file__).parents[2]
_PEERS = ROOT / ".venv-peers"
_REQUIREMENTS = Path(__file__).with_name("requirements.txt")

WITH_CLAIMS = "turnrail+claims"
OURS = {"turnrail": "with_turnrail", WITH_CLAIMS: "with_turnrail_claims"}
PEERS = {
    "langchain": "with_langchain",
    "pydantic-ai": "with_pydantic_ai",
    "openai-agents": "with_openai_agents",
    "agno": "with_agno",
    "genkit": "with_genkit",
}
_ENVIRONMENT = os.environ | {
    "AGNO_TELEMETRY": "false",
    "ANONYMIZED_TELEMETRY": "False",
    "GENKIT_ENV": "prod",
    "GENKIT_TELEMETRY_SERVER": "",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "no_proxy": "127.0.0.1",
}


def install_peers() -> None:
    """Make .venv-peers hold the pinned peers, on this Python, unless it does already."""
    stamp, wanted = _PEERS / "installed.txt", sys.version + _REQUIREMENTS.read_text()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    click.echo(f"Installing the peers into {_PEERS.name}", err=True)
    if uv := shutil.which(
        "uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    ):
        create = [uv, "venv", "-q", "--clear", "-p", sys.executable, _PEERS]
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", _PEERS]
    else:
        create = [sys.executable, "-m", "venv", "--clear", _PEERS]
        install = [_PEERS / "bin/python", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    for command in (create, [*install, "-r", _REQUIREMENTS]):
        if subprocess.run(command).returncode:
            raise click.ClickException("The peers could not be installed; see the lines above.")
    stamp.write_text(wanted)


def _start(python: str | Path, *args: str) -> subprocess.Popen:
    return subprocess.Popen(
        [python, "-m", *args],
        cwd=ROOT,
        env=_ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


class Server:
    def __init__(self) -> None:
        self._process = _start(sys.executable, "benchmarks.peers.server")
        self._address = f"http://127.0.0.1:{int(self._process.stdout.readline())}"
        self._direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.url = f"{self._address}/v1"

    def follow(self, script: Script) -> list[dict]:
        """Reply by `script` from now on. Gives an account of each request for an answer since the last."""
        with self._direct.open(f"{self._address}/script", json.dumps(asdict(script)).encode()) as reply:
            return json.load(reply)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class Contender:
    def __init__(self, name: str) -> None:
        self.name = name
        python = sys.executable if name in OURS else _PEERS / "bin/python"
        self._process = _start(python, "benchmarks.peers.worker", (OURS | PEERS)[name])
        self._scratch = tempfile.TemporaryDirectory(prefix="turnrail-peers-")

    def open(self, server: Server, handbook: bool = False) -> dict:
        """A new agent on an empty store."""
        folder = tempfile.mkdtemp(dir=self._scratch.name)
        return self.order("open", url=server.url, folder=folder, handbook=handbook)

    def order(self, do: str, **details) -> dict:
        print(json.dumps({"do": do, **details}), file=self._process.stdin, flush=True)
        if line := self._process.stdout.readline():
            return json.loads(line)
        raise click.ClickException(f"{self.name} stopped; its traceback is above.")

    def close(self) -> None:
        try:
            self._process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._scratch.cleanup()
