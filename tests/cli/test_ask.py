import json
import os
import pty
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnrail.cli.output import plain
from turnrail.core.errors import Fault
from turnrail.testing import call


@pytest.fixture
def handbook(folder, serve):
    def make(*replies):
        (folder / "returns.md").write_text("# Returns\n\nUnused goods can be returned within 30 days.\n")
        server = serve(*replies)
        (folder / "turnrail.toml").write_text(
            f'docs = "returns.md"\nclaims = "off"\n[model]\nname = "scripted"\nbase_url = "{server.url}"\n'
        )
        return server

    return make


def test_stdout_holds_only_the_audited_answer(cli, handbook):
    handbook("Within 90 days [1].", "Within 30 days [1].")
    result = cli("ask", "When can unused goods be returned?")
    assert (result.exit_code, result.stdout) == (0, "Within 30 days [1].\n")
    assert "exact_value_mismatch" in result.stderr and "[1] returns.md" in result.stderr


def test_json_is_the_turn_and_the_message_may_be_piped(cli, handbook):
    handbook("Within 30 days [1].")
    turn = json.loads(cli("ask", "--json", stdin="When can unused goods be returned?\n").stdout)
    assert (turn["outcome"], turn["citations"][0]["source"]) == ("committed", "returns.md")


def test_a_session_goes_on_in_a_later_command(cli, handbook):
    server = handbook("Hello Ada.", "Ada.")
    cli("ask", "I", "am", "Ada", "--session", "s")
    cli("ask", "Who am I?", "--session", "s")
    assert "Hello Ada." in json.dumps(server.requests[1]["messages"])


@pytest.mark.parametrize(
    ("fault", "code"), [(Fault("refused", "No."), 1), (Fault("x", "", partial="Half"), 4)]
)
def test_a_failed_turn_prints_no_draft_and_names_who_failed(cli, handbook, fault, code):
    handbook(fault)
    result = cli("ask", "Hi")
    assert (result.exit_code, result.stdout) == (code, "")
    assert "by llm" in result.stderr


def test_on_a_terminal_no_escape_or_markup_of_the_model_takes_effect(handbook):
    hostile = "\x1b]0;owned\x07[blink]loud[/blink] [/nothing]"
    handbook(call(hostile, text=hostile), hostile)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "turnrail", "ask", "Hi"]
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as asking:
        os.close(theirs)
        screen = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while piece := terminal.read(65536):
                screen += piece
            raise OSError("macOS ends a terminal as it ends a file")
    assert asking.returncode == 0
    assert b"\x1b]0;" not in screen and b"\x07" not in screen
    assert screen.count(rb"\u001b]0;owned\u0007[blink]loud[/blink]") >= 2


@given(st.text())
def test_made_safe_json_is_the_same_json(text):
    safe = plain(json.dumps(text, ensure_ascii=False))
    assert json.loads(safe) == text
    assert not set(plain(text)) & set("\x1b\x07\x08\r\x9b\u202e")


def test_an_answer_comes_with_the_ids_to_trace_it_and_to_go_on(cli, refund_desk):
    refund_desk("Hello.")
    turn, session = re.search(r"turn (\w+), session (\w+)", cli("ask", "Hi").stderr).groups()
    assert f"session {session}" in cli("trace", turn).stdout
