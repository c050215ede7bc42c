import json

import pytest
from click.testing import CliRunner

from turnrail.cli import main


@pytest.fixture
def turnrail(docs, monkeypatch):
    monkeypatch.chdir(docs.parent)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_ingest_reports_and_search_explains(turnrail, docs):
    (docs / "broken.pdf").write_text("x")
    done = turnrail("ingest docs --index kb")
    assert done.exit_code == 0 and done.stdout.startswith(
        "2 added, 0 updated, 0 removed, 0 unchanged, 1 failed"
    )
    assert done.stderr.startswith("broken.pdf: It is not a readable")
    place, score, text = turnrail("search refund time --index kb").stdout.splitlines()
    assert (place, text.strip()) == ("1. refunds.md (Refunds)", "Refunds Refunds take three days.")
    assert "= bm25 1.000 + hash_lexical 0.0" in score
    assert turnrail("ingest docs/broken.pdf").exit_code == 1


def test_groups_hold_until_they_are_taken_off(turnrail):
    def hits(flags=""):
        return [
            hit["source"] for hit in json.loads(turnrail(f"search refund --index kb --json {flags}").stdout)
        ]

    turnrail("ingest docs --index kb --group hr")
    turnrail("ingest docs --index kb")
    assert (hits(), hits("--group hr")) == ([], ["refunds.md"])
    turnrail("ingest docs --index kb --unlabel")
    assert hits() == ["refunds.md"]


def test_the_settings_file_or_an_agent_names_the_documents(turnrail, docs):
    (docs.parent / "turnrail.toml").write_text('docs = "docs"')
    assert json.loads(turnrail("ingest --json").stdout)["added"] == ["refunds.md", "warehouse.txt"]
    code = "from turnrail import Agent, Knowledge\nagent = Agent(knowledge=Knowledge('docs/warehouse.txt'))"
    (docs.parent / "depot_agent.py").write_text(code)
    assert turnrail("search refund Suzhou --agent depot_agent.py:agent").stdout.startswith("1. warehouse.txt")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ingest", "No documents"),
        ("ingest absent", "no file or folder"),
        ("ingest docs --group hr", "--index"),
        ("search refund", "--docs"),
        ("search refund --index absent", "no index"),
    ],
)
def test_misuse_is_one_line(turnrail, line, words):
    done = turnrail(line)
    assert done.exit_code == 2 and words in done.stderr and done.stderr.count("\n") == 1
