"""The manual's examples run, its links resolve, and its diagrams are the code's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from turnrail.graph.diagrams import lifecycle_diagram, turn_diagram
from turnrail.testing import ScriptedServer, call

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*.db*"))
    (tmp_path / "page.py").write_text("\n".join(examples(page)), encoding="utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_repository_resolve(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_diagrams_are_those_that_turnrail_graph_prints():
    drawn = re.findall(
        r"```mermaid\n(.*?)\n```", (ROOT / "docs/turns.md").read_text(encoding="utf-8"), re.DOTALL
    )
    assert drawn == [turn_diagram(), lifecycle_diagram()]


def test_the_readmes_program_runs_on_a_stand_in_for_its_endpoint(tmp_path):
    program = re.search(r"```python notest\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1]
    shutil.copytree(ROOT / "examples/shop/handbook", tmp_path / "examples/shop/handbook")
    replies = call("refund", order_id="A-17", cents=1250), "I refunded $12.50."
    with ScriptedServer(*replies, side_calls=True) as server:
        command = [sys.executable, "-c", program.replace("https://api.openai.com/v1", server.url)]
        environment = os.environ | {"OPENAI_API_KEY": "none"}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout[:28]) == (0, "committed I refunded $12.50."), result.stderr
