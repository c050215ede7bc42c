import socket
import sqlite3
from contextlib import closing

import pytest

from turnrail.store import Store


@pytest.fixture
def refused(cli, folder):
    """Runs a command that must fail in one line and change no file. Gives the code and the line."""

    def files():
        return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}

    def run(*words):
        before = files()
        result = cli(*words)
        (line,) = result.stderr.splitlines()
        assert line.startswith("error: ") and result.stdout == ""
        assert files() == before
        return f"{result.exit_code} {line}"

    return run


@pytest.fixture
def made_store():
    with closing(Store("turnrail.db")) as store:
        store.open()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ask", "Hi", "--docs", "nowhere"], "nowhere"),
        (["ask", "Hi", "--index", "nowhere"], "no index at nowhere"),
        (["ask", "Hi", "--config", "none.toml"], "Cannot read none.toml"),
        (["ask", "Hi", "--agent", "absent:agent"], "No module named 'absent'"),
        (["ask", "Hi", "--agent", "absent.py"], "no file absent.py"),
        (["ask", "Hi", "--agent", "json:nothing"], "no attribute 'nothing'"),
        (["ask", "Hi", "--agent", "math:pi"], "is a float"),
        (["ask", "Hi", "--model", "m", "--base-url", "not a url"], "http"),
        (["ask", "Hi", "--base-url", "http://127.0.0.1/v1"], "give --model"),
        (["ask", "Hi", "--tool", "curent_time"], "current_time"),
        (["ask", "Hi", "--attach", "none.png"], "none.png"),
        (["ask", " "], "empty"),
        (["ask", "Hi", "--jsno"], "--jsno"),
        (["cancel", "a\udcff"], "not valid UTF-8"),
        (["aks"], "No such command"),
        (["sessions", "show"], "takes a session id"),
    ],
)
def test_a_mistake_on_the_command_line(refused, words, cause):
    line = refused(*words)
    assert line.startswith("2 ") and cause in line


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("model = ", "not valid TOML"),
        ('instruction = "x"', "did you mean instructions"),
        ("memory = 'no'", "memory: Input should be a valid boolean"),
        ("[model]\nname = 'm'\ndocs = 'x'", "docs must stand above"),
        ("[model]\nname = 'm'\napi_key = 'sk-secret'", "TURNRAIL_API_KEY"),
        ("[model]\nname = 'm'\napi_key_env = 'sk-secret'", "is not set"),
        ("[limits]\ntool_rounds = -1", "tool_rounds"),
        ("[builtins.web_search]\nbing = true", "searxng"),
        ("[builtins.run_command]\nshell = true", "shell"),
        ("[builtins.run_command]\nallow = [1]", "list of words"),
        ("[mcpServers.files]\ncommand = 'x'", "allows no tool"),
        ("[mcpServers.files]\ncommand = 'x'\nallow = ['a']\nenv = 3", "files"),
    ],
)
def test_a_malformed_configuration(refused, folder, content, cause):
    (folder / "turnrail.toml").write_text(content)
    line = refused("ask", "Hi")
    assert line.startswith("2 ") and cause in line and "sk-secret" not in line


def test_an_error_in_the_users_module_names_its_line(refused, folder):
    (folder / "broken.py").write_text("import os\nos.environ['NO_SUCH_KEY']\n")
    assert "KeyError: 'NO_SUCH_KEY'" in (line := refused("ask", "Hi", "--agent", "broken.py:agent"))
    assert "broken.py, line 2" in line


def test_a_wrong_url_or_key(refused, serve, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        line = refused("ask", "Hi", "--model", "m", "--base-url", url)
    assert line.startswith("6 ") and url in line
    monkeypatch.setenv("TURNRAIL_API_KEY", "the-wrong-key-123")
    line = refused("ask", "Hi", "--model", "m", "--base-url", serve(api_key="the-right-key-123").url)
    assert line.startswith("6 ") and "key" in line and "the-wrong-key" not in line


@pytest.mark.parametrize("flag", ["--require", "--forbid"])
def test_a_misspelt_tool_leaves_no_store(refused, serve, flag):
    agent = ["--model", "m", "--base-url", serve().url, "--tool", "current_time"]
    line = refused("ask", "Hi", flag, "curent_time", *agent)
    assert line.startswith("2 ") and "current_time" in line


ON_A_STORE = ["approvals", "sessions", "effects", "prune", "recover", "cancel x", "approve x", "reject x"]


@pytest.mark.parametrize("command", ON_A_STORE)
def test_no_command_but_a_turn_creates_a_store(refused, command):
    assert refused(*command.split()).startswith("6 error: There is no store at turnrail.db")


@pytest.mark.parametrize("command", ["cancel x", "approve x", "sessions show x", "effects x --happened"])
def test_an_unknown_id(refused, made_store, command):
    line = refused(*command.split())
    assert line.startswith("2 error: There is no") and "'x'" in line


@pytest.mark.parametrize("command", ["sessions", "prune", "ask Hi"])
def test_a_file_that_is_not_ours_or_is_from_a_newer_version(refused, made_store, folder, serve, command):
    (folder / "turnrail.toml").write_text(f"[model]\nname = 'm'\nbase_url = '{serve().url}'")
    (folder / "notes.txt").write_text("Dear diary. " * 100)
    for name, change in (
        ("other.db", "CREATE TABLE t (x)"),
        ("turnrail.db", "INSERT INTO migrations VALUES ('9')"),
    ):
        with closing(sqlite3.connect(name, isolation_level=None)) as database:
            database.execute(change)
    for name in ("notes.txt", "other.db"):
        assert refused(*command.split(), "--store", name).startswith(
            f"6 error: {name} is not a Turnrail store"
        )
    assert "newer version" in refused(*command.split())
