import json
import subprocess
import sys

from turnrail.agent.config import load_agent, store_url
from turnrail.testing import call


def test_the_file_sets_up_the_whole_agent_with_paths_relative_to_itself(cli, folder, serve, monkeypatch):
    server = serve(call("current_time"), "Morning.", api_key="key-of-the-shop")
    monkeypatch.setenv("SHOP_KEY", "key-of-the-shop")
    (folder / "shop/skills/tone").mkdir(parents=True)
    (folder / "shop/skills/tone/SKILL.md").write_text("---\nname: tone\n---\nSKILL-TEXT")
    (folder / "shop/my.toml").write_text(f"""\ufeff
instructions = "SHOP-RULES"
tools = ["current_time"]
skills = "skills"
memory = true
claims = "off"
limits = {{ tool_rounds = 2 }}
model = {{ name = "scripted", base_url = "{server.url}", api_key_env = "SHOP_KEY" }}

[builtins.run_command]
allow = ['{sys.executable} --version']

[builtins.web_search]
searxng = "{server.url}"
""")
    result = cli("ask", "Hi", "--config", "shop/my.toml", "--user", "ada")
    assert (result.stdout, (folder / "shop/turnrail.db").exists()) == ("Morning.\n", True)
    sent = json.dumps(server.requests[0])
    assert all(
        word in sent for word in ("SHOP-RULES", "SKILL-TEXT", "run_command", "web_search", "memory_write")
    )


def test_the_files_key_does_not_follow_a_flag_to_another_endpoint(cli, folder, serve, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "key-of-the-shop")
    home, other = serve(), serve("Hello.")
    (folder / "turnrail.toml").write_text(
        f"[model]\nname = 'm'\nbase_url = '{home.url}'\napi_key_env = 'SHOP_KEY'"
    )
    assert cli("ask", "Hi", "--base-url", other.url).stdout == "Hello.\n"
    assert "key-of-the-shop" not in json.dumps(other.headers)


def test_flags_replace_the_arguments_of_the_users_own_agent(refund_desk):
    refund_desk()
    assert (store_url(), store_url(store="other.db")) == ("desk.db", "other.db")
    agent = load_agent(store="other.db")
    assert (agent.store.url, list(agent.tools)) == ("other.db", ["refund"])


def test_a_named_agent_may_be_a_function_and_ignores_a_nearby_file(folder):
    (folder / "turnrail.toml").write_text("store = 'nearby.db'")
    (folder / "app").mkdir()
    (folder / "app/neighbour.py").write_text("STORE = 'own.db'")
    (folder / "app/json.py").write_text(
        "import neighbour, turnrail\ndef make(): return turnrail.Agent(store=neighbour.STORE)"
    )
    assert load_agent("app/json.py:make").store.url == "own.db"
    assert sys.modules["json"] is json


def test_the_flags_of_ask_suit_the_other_commands(cli, folder, serve):
    (folder / "hours.md").write_text("We open on weekdays.")
    url = serve("Hello.", repeat=True, side_calls=True).url
    flags = ["--docs", "hours.md", "--model", "m", "--base-url", url, "--store", "shop.db"]
    turn = json.loads(cli("ask", "Hi", "--json", *flags).stdout)["id"]
    lines = ["ingest", "search weekdays", "sessions", "effects", "approvals", "doctor"]
    lines += [f"{command} {turn}" for command in ("trace", "checkpoints", "replay", "export", "eval add")]
    for line in [*lines, "eval run --live", "prune"]:
        done = cli(*line.split(), *flags)
        assert done.exit_code == 0, (line, done.stderr)


def test_a_file_that_the_users_module_left_open_is_flushed_at_exit(folder):
    (folder / "own.py").write_text(
        "from turnrail import Agent\n"
        "from turnrail.testing import ScriptedModel\n"
        "log = open('log.txt', 'w')\n"
        "log.write('kept')\n"
        "def agent(): return Agent(ScriptedModel('Hello.'))\n"
    )
    subprocess.run([sys.executable, "-m", "turnrail", "ask", "Hi", "--agent", "own:agent"], check=True)
    assert (folder / "log.txt").read_text() == "kept"
