import sys
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from turnrail.cli import main
from turnrail.testing import ScriptedServer

DESK = '''
import os
import threading
from pathlib import Path

from turnrail import Agent, Model, tool

print("loading the desk")
released = threading.Event()


@tool(effect="mutating", risk="high", timeout=float(os.environ.get("DESK_TIMEOUT", 60)))
def refund(order_id: str, cents: int) -> str:
    """Pay part of an order back."""
    print("refunding")
    with Path("refunds.txt").open("a") as file:
        file.write(f"{order_id} {cents}\\n")
    if order_id == "slow":
        released.wait()
    if order_id == "fatal":
        os._exit(9)
    return "paid"


model = Model("scripted", base_url=os.environ["DESK_URL"], can_judge=False)
agent = Agent(model, tools=[refund], store="desk.db")
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty working folder, and no trace afterwards of the modules that were loaded from it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.with_name(f"{tmp_path.name}-cache")))
    for name in ("TURNRAIL_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    before = set(sys.modules)
    yield tmp_path
    for name in set(sys.modules) - before:
        if str(tmp_path) in (getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""):
            del sys.modules[name]


@pytest.fixture
def cli():
    def run(*words, stdin=None):
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return run


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *replies, **options: stack.enter_context(ScriptedServer(*replies, **options))


@pytest.fixture
def refund_desk(folder, serve, monkeypatch):
    """Sets up the folder's agent, whose one tool leaves a line in a file. Gives a reader of those lines."""

    def make(*replies):
        monkeypatch.setenv("DESK_URL", serve(*replies).url)
        (folder / "refund_desk.py").write_text(DESK)
        (folder / "turnrail.toml").write_text('agent = "refund_desk:agent"')
        ledger = folder / "refunds.txt"
        return lambda: ledger.read_text().splitlines() if ledger.exists() else []

    return make
