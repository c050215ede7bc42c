"""current_time, run_command and device_control."""

import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated

import pytest
from pydantic import Field

from tests.tools.rig import alive, eventually, problem, run
from turnrail import ConfigError, ToolContext
from turnrail.testing import call
from turnrail.tools.builtins import current_time, device_control, run_command

PYTHON = [sys.executable, "-S", "-c"]


async def test_the_time_in_a_zone():
    before = datetime.now(UTC).replace(microsecond=0)
    for clock, args in [(current_time("Asia/Shanghai"), {}), (current_time(), {"timezone": "asia/shanghai"})]:
        result = (await run(clock, **args)).result
        moment = datetime.fromisoformat(result["datetime"])
        assert before <= moment <= datetime.now(UTC) and moment.utcoffset() == timedelta(hours=8)
        assert (result["timezone"], result["date"]) == ("Asia/Shanghai", str(moment.date()))


@pytest.mark.parametrize(
    ("name", "hint"), [("New York", "America/New_York"), ("../x", "IANA"), ("Asia", "IANA")]
)
async def test_an_unknown_zone_gets_a_hint(name, hint):
    assert hint in (await run(current_time(), timezone=name)).error


def test_a_command_asks_and_its_arguments_stay_text(agent_with, tmp_path):
    words = ["$HOME;", "`id`", "*", "> out"]
    agent = agent_with(
        [run_command(["echo"], cwd=tmp_path)], call("run_command", argv=["echo", *words]), "Done."
    )
    turn = agent.run("Go.")
    assert turn.pending[0].risk == "high"
    turn = agent.resume(turn.id, {turn.pending[0].id: "approve"})
    assert turn.calls[0].result == {"exit_code": 0, "stdout": " ".join(words) + "\n", "stderr": ""}


@pytest.mark.parametrize("argv", [["ls"], ["ls", "-la"], ["ls -l"], ["./ls", "-l"], ["ls", "-l", "\0"], []])
def test_a_command_off_the_list_is_refused_before_anybody_is_asked(agent_with, argv):
    turn = agent_with([run_command(["ls -l"])], call("run_command", argv=argv), "No.").run("Go.")
    assert (turn.outcome, turn.calls[0].invalid) == ("committed", True)


async def test_the_environment_is_scrubbed_and_the_output_bounded(monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "1")
    program = (
        "import os, sys; print(os.getenv('HOST_ONLY'), os.getenv('GIVEN'), 'x ' * 5000000); sys.exit('oh')"
    )
    envelope = await run(run_command([PYTHON], env={"GIVEN": "yes"}), argv=[*PYTHON, program])
    assert envelope.result["stdout"].startswith("None yes x x") and envelope.trimmed
    assert (envelope.result["exit_code"], envelope.result["stderr"]) == (1, "oh\n")


def family(folder, wait="wait"):
    """A command that starts a child, and a way to learn both process ids."""
    argv = ["sh", "-c", f"sleep 120 & echo $$ $! > new; mv new pids; {wait}"]
    return argv, lambda: eventually((folder / "pids").exists) and (folder / "pids").read_text().split()


async def test_no_child_outlives_its_command(tmp_path):
    argv, pids = family(tmp_path, wait="true")
    assert (await run(run_command(["sh"], cwd=tmp_path, timeout=60), argv=argv)).status == "ok"
    eventually(lambda: not any(map(alive, pids())))


async def test_no_child_outlives_a_timeout(tmp_path, monkeypatch):
    argv, pids = family(tmp_path)
    running = asyncio.create_task(run(run_command(["sh"], cwd=tmp_path, timeout=1_000), argv=argv))
    await asyncio.to_thread(pids)
    loop = asyncio.get_running_loop()
    clock = loop.time
    monkeypatch.setattr(loop, "time", lambda: clock() + 1_000)
    assert (await running).status == "unknown"
    eventually(lambda: not any(map(alive, pids())))


def test_no_child_outlives_the_process(tmp_path):
    argv, pids = family(tmp_path)
    program = """if True:
        import os, sys
        from tests.tools.rig import eventually, run
        from turnrail.core.background import submit
        from turnrail.tools.builtins import run_command
        submit(run(run_command(["sh"], cwd=sys.argv[1]), argv=sys.argv[2:]))
        eventually(lambda: os.path.exists(sys.argv[1] + "/pids"))
    """
    subprocess.run([sys.executable, "-c", program, tmp_path, *argv], check=True)
    eventually(lambda: not any(map(alive, pids())))


def test_a_device_action_is_checked_asked_about_and_run(agent_with):
    done = []

    def dim(level: Annotated[int, Field(le=100)], context: ToolContext):
        """Set the brightness."""
        done.append((level, context.user))

    control = device_control({"lamp": {"dim": dim}, "door": {"open": lambda: done.append("open")}})
    assert "lamp / dim: Set the brightness." in control.spec.description
    assert "It has: dim" in problem(control, device="lamp", action="open")
    assert "maximum of 100" in problem(control, device="lamp", action="dim", arguments={"level": 101})
    dimming = call("device_control", device="lamp", action="dim", arguments={"level": 40})
    agent = agent_with([control], dimming, "Done.")
    turn = agent.run("Dim it.", user="u1")
    assert (turn.pending[0].risk, done) == ("high", [])
    agent.resume(turn.id, {turn.pending[0].id: "approve"})
    assert done == [(40, "u1")]


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda: current_time("Mars/Base"), "IANA"),
        (lambda: current_time(8), "IANA"),
        (lambda: run_command("ls"), "a list"),
        (lambda: run_command(["ls 'a"]), "closing quotation"),
        (lambda: run_command(["ls", ""]), "empty entry"),
        (lambda: run_command(["no-such-program"]), "cannot find"),
        (lambda: run_command(["ls"], cwd="no-such-folder"), "existing folder"),
        (lambda: device_control({"lamp": print}), "with actions"),
    ],
)
def test_configuration_errors(make, remedy):
    with pytest.raises(ConfigError, match=remedy):
        make()
