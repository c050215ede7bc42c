"""The main job on an installed Turnrail: it needs the packaged prompts, locales and page assets."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from turnrail import Agent
from turnrail.testing import ScriptedModel, ScriptedServer

ANSWER = "Parcels leave from Leeds."


def turnrail(*words):
    command = [Path(sys.executable).with_name("turnrail"), *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


assert "site-packages" in str(files("turnrail"))
assert (files("turnrail") / "py.typed").is_file()
assert (files("turnrail.models.embedded") / "manifest.toml").is_file()
assert Agent(ScriptedModel("你好。"), locale="zh").run("你好").answer == "你好。"

Path("handbook/depot.md").write_text(f"# Depot\n\n{ANSWER}")
Path("turnrail.toml").write_text('claims = "lexical"')
with ScriptedServer(ANSWER) as server:
    flags = ["--docs", "handbook", "--model", "scripted", "--base-url", server.url, "--json"]
    turn = json.loads(turnrail("ask", "Where do parcels leave from?", *flags))
assert turn["answer"] == ANSWER
assert "depot.md" in turn["citations"][0]["source"]

turnrail("trace", turn["id"], "--html", "trace.html")
assert ANSWER in Path("trace.html").read_text()
turnrail("export", turn["id"], "case.zip")
print("installed wheel:", turnrail("replay", "case.zip"), end="")
