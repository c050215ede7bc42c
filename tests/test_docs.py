"""The manual's examples run, its links resolve, and its diagrams are the code's."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from turnrail.graph.diagrams import lifecycle_diagram, turn_diagram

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
