"""The campaign's judge passes a true run, and notices each way in which its records can be spoiled."""

import asyncio
from copy import deepcopy
from types import SimpleNamespace

import pytest

from benchmarks.campaign.journal import Journal
from benchmarks.campaign.judge import read_books, violations
from benchmarks.campaign.shop import Clerk, Site
from turnrail.testing import ScriptedServer, call


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    with ScriptedServer(call("pay", payee="payee-1", cents=5), "That is done.") as server:
        site = Site(str(folder / "agent.db"), SimpleNamespace(url=server.url), Journal(folder / "journal"), 0)
        clerk = Clerk(site, "clerk")

        async def pay():
            async with clerk.agent:
                await clerk.decide((await clerk.ask("s")).pending[0], "approve")
                return clerk.agent.store.read(read_books)

        books = asyncio.run(pay())
    return site.journal.read(), books


def first(lines, kind):
    return next(line for line in lines if line["kind"] == kind)


CRASH = {"kind": "error", "type": "KeyError", "message": "'id'", "ours": False}
SPOILS = {
    "ran 2 times": lambda lines, _: lines.append(first(lines, "effect")),
    "5) ran unapproved": lambda lines, _: lines.remove(first(lines, "consent")),
    "6) ran unapproved": lambda lines, _: first(lines, "effect").update(cents=6),
    "unknown to the ledger": lambda _, books: books.ledger.clear(),
    "never ran": lambda lines, _: lines.remove(first(lines, "effect")),
    "its history tells of 0": lambda _, books: books.changes.clear(),
    "reported as committed": lambda _, books: books.status.clear(),
    "was lost": lambda _, books: books.approvals.clear(),
    "still running": lambda _, books: books.status.update(stray="running"),
    "2 times in its session": lambda _, books: books.history.update(list(books.history)),
    "unclear error KeyError": lambda lines, _: lines.append(CRASH),
}


def test_a_true_run_passes(records):
    assert violations(*records) == []


@pytest.mark.parametrize("finding", SPOILS)
def test_spoiled_records_do_not(records, finding):
    lines, books = deepcopy(records)
    SPOILS[finding](lines, books)
    assert any(finding in each for each in violations(lines, books))
