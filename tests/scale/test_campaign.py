"""The short form of benchmarks/campaign. It runs apart, because it forks and pytest has threads."""

import json
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec

import pytest

from benchmarks.campaign.cluster import programs
from tests.desk import ROOT

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the campaign forks, and reads /proc"),
    pytest.mark.xdist_group("campaign"),
    pytest.mark.timeout(600),
]


@pytest.fixture(scope="module")
def campaigns():
    """Both stores' campaigns run side by side, as much of each is waiting."""
    with ExitStack() as stack:
        running = {}
        for store in ["sqlite", "postgres"] if programs() and find_spec("psycopg") else ["sqlite"]:
            command = [sys.executable, "-m", "benchmarks.campaign", "--short", "--store", store]
            running[store] = stack.enter_context(subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE))
            stack.callback(running[store].terminate)

        @cache
        def reports(store):
            if store not in running:
                pytest.skip("PostgreSQL: needs initdb and the postgres extra")
            return {report["scenario"]: report for report in map(json.loads, running[store].stdout)}

        yield reports


@pytest.fixture(params=["sqlite", "postgres"])
def kind(request):
    return request.param


@pytest.fixture
def passed(campaigns, kind):
    def report_of(scenario):
        report = campaigns(kind)[scenario]
        if "skipped" in report:
            pytest.skip(report["skipped"])
        assert report["violations"] == []
        return report

    return report_of


def test_kills_inside_tools_and_commits_break_no_promise(passed):
    report = passed("kills")
    assert {"COMMIT", "write transaction", "tool, after its effect"} <= report["landed"].keys()
    assert report["effects"]["unknown, ran"] > 0


def test_each_race_has_one_winner(passed):
    assert passed("races")["overlapped"] > 0


@pytest.mark.parametrize("kind", ["postgres"])
def test_workers_outlive_a_restart_of_the_database(passed):
    assert "Cannot use the store" in passed("restart")["examples"]["StoreError"]


def test_workers_outlive_a_full_disk(passed):
    said = str(passed("disk")["examples"])
    assert "disk is full" in said or "No space left" in said


def test_workers_outlive_a_model_that_hangs_or_hangs_up(passed):
    errors = passed("model")["errors"]
    assert "model_timeout (llm)" in errors and all(name.endswith("(llm)") for name in errors)


def test_two_hundred_turns_at_once_need_few_connections(passed, kind):
    report = passed("crowd")
    assert report["turns"] == {"committed": 200}
    if kind == "postgres":
        assert 0 < report["connections"] <= 10


def test_a_long_run_has_no_error(passed):
    assert passed("endurance")["turns"].keys() == {"committed"}


def test_a_turn_that_reads_takes_two_transactions(passed):
    report = passed("throughput")["a turn that reads"]
    assert report["write transactions"] + report.get("read transactions", 0) == 2
