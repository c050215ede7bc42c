"""studio."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import click

from turnrail.cli.options import Flags, agent_options, open_agent
from turnrail.core.errors import ConfigError

_QUIET = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1"}


@click.command()
@agent_options
@click.option("--user", metavar="ID", help="Who every message is from.  [default: nobody]")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="The user's access group; repeatable.")
@click.option("--port", type=click.IntRange(1, 65535), default=2024, show_default=True)
@click.option("--no-browser", is_flag=True, help="Do not open Studio.")
def studio(user: str | None, groups: tuple[str, ...], port: int, no_browser: bool, flags: Flags) -> None:
    """Serve the agent with `langgraph dev`, on loopback, for LangGraph Studio and langgraph-sdk."""
    if not find_spec("langgraph_api"):
        raise ConfigError("`turnrail studio` needs Turnrail's `studio` extra; install it.")
    with open_agent(flags):
        pass  # A mistake in the settings is reported here, not in the server's log.
    environment = _QUIET | dict(os.environ)
    environment["TURNRAIL_AGENT_OPTIONS"] = json.dumps(flags)
    environment["TURNRAIL_STUDIO_CALLER"] = json.dumps({"user": user, "groups": groups})
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "graphs.json")
        config.write_text(json.dumps({"dependencies": ["."], "graphs": {"agent": "turnrail.server:graph"}}))
        options = ["--config", str(config), "--port", str(port), *["--no-browser"] * no_browser]
        command = [sys.executable, "-m", "langgraph_cli", "dev", "--no-reload", *options]
        with subprocess.Popen(command, env=environment) as server:
            signal.signal(signal.SIGTERM, lambda *_: server.terminate())
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server gets Ctrl-C too, and stops in order.
            raise click.exceptions.Exit(server.wait())
