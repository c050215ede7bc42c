"""Holds the store to the journal, once every session has taken its last turn."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchmarks.campaign.forks import apart
from benchmarks.campaign.shop import Site
from turnrail.core.calls import Approval
from turnrail.store import approvals, ledger, sessions
from turnrail.store.database import Store, Tx

Lines = list[dict[str, Any]]
_KEPT = ("committed", "interrupted_committed")
_OUR_BUGS = ("internal_error", "engine_error", "InvariantViolation")


@dataclass
class Books:
    """What the store says."""

    status: dict[str, str]
    """By turn."""
    approvals: dict[str, Approval]
    ledger: dict[str, str]
    """Status, by idempotency key."""
    history: Counter[str]
    """How often each turn is in a session's history."""
    changes: Counter[str]
    """By turn, the calls that its history says changed the world, or may have."""


def read_books(tx: Tx) -> Books:
    books = Books(dict(tx.all("SELECT id, status FROM turns")), {}, {}, Counter(), Counter())
    for (turn,) in tx.all("SELECT turn FROM approvals UNION SELECT turn FROM effects"):
        books.approvals |= {each.id: each for each in approvals.of_turn(tx, turn)}
        books.ledger |= {each.key: each.envelope.status for each in ledger.of_turn(tx, turn)}
    for (session,) in tx.all("SELECT id FROM sessions"):
        for exchange in sessions.exchanges(tx, session):
            books.history[exchange.turn] += 1
            books.changes[exchange.turn] += sum(e.changed_world for r in exchange.rounds for e in r.envelopes)
    return books


def violations(lines: Lines, books: Books) -> list[str]:
    checks = (_repeated, _unapproved, _unaccounted, _lost, _unfinished, _unclear)
    noted = [line["text"] for line in _of(lines, "violation")]
    return noted + [problem for check in checks for problem in check(lines, books)]


def _of(lines: Lines, kind: str) -> Lines:
    return [line for line in lines if line["kind"] == kind]


def _repeated(lines: Lines, _: Books) -> Iterator[str]:
    effects = Counter(line.get("payee", line["key"]) for line in _of(lines, "effect"))
    return (f"effect {name} ran {times} times" for name, times in effects.items() if times > 1)


def _unapproved(lines: Lines, books: Books) -> Iterator[str]:
    granted = {
        (each.decision.by, args["payee"], args["cents"])
        for each in books.approvals.values()
        if each.decision and (args := each.granted_args)
    }
    allowed = set()
    for line in lines:
        payment = line.get("payee"), line.get("cents")
        if line["kind"] == "consent" and (line["by"], *payment) in granted:
            allowed.add(payment)
        elif line["kind"] == "effect" and line["tool"] == "pay" and payment not in allowed:
            yield f"payment {payment} ran unapproved"


def _unaccounted(lines: Lines, books: Books) -> Iterator[str]:
    effects = _of(lines, "effect")
    keys = {line["key"] for line in effects}
    yield from (f"effect {key} ran, unknown to the ledger" for key in keys if not _may_have_run(books, key))
    for key, status in books.ledger.items():
        if status == "ok" and key not in keys:
            yield f"effect {key} is in the ledger as done, but never ran"
    for turn, count in Counter(line["turn"] for line in effects).items():
        if books.changes[turn] < count:
            yield f"turn {turn} had {count} effects, but its history tells of {books.changes[turn]}"


def _may_have_run(books: Books, key: str) -> bool:
    return books.ledger.get(key) in ("ok", "unknown")


def _lost(lines: Lines, books: Books) -> Iterator[str]:
    for line in _of(lines, "turn"):
        stored = books.status.get(line["id"])
        if stored is None or line["outcome"] not in (None, stored):
            yield f"turn {line['id']} was reported as {line['outcome'] or 'paused'}, but is {stored}"
        for name, by in line["approvals"]:
            approval = books.approvals.get(name)
            if approval is None and not line["outcome"]:
                yield f"approval {name} was asked for, but is not stored"
            if by and not (approval and approval.decision and approval.decision.by == by):
                yield f"the decision of {by} on approval {name} was lost"


def _unfinished(_: Lines, books: Books) -> Iterator[str]:
    for turn, status in books.status.items():
        if status in ("running", "paused"):
            yield f"turn {turn} is still {status}"
        elif books.history[turn] != (status in _KEPT):
            yield f"turn {turn} is {status}, and {books.history[turn]} times in its session"


def _unclear(lines: Lines, _: Books) -> Iterator[str]:
    seen = {(line["type"], line["message"], line["ours"]) for line in _of(lines, "error")}
    seen |= {(line["error"], line["message"], True) for line in _of(lines, "turn") if line["error"]}
    for name, message, ours in seen:
        if not ours or name.startswith(_OUR_BUGS) or not message or "\n" in message:
            yield f"unclear error {name}: {message}"


def _judge(site: Site) -> dict[str, Any]:
    lines, store = site.journal.read(), Store(site.store, create=False)
    books = store.read(read_books)
    store.close()
    ran = {line["key"] for line in _of(lines, "effect")}
    unknown = {key for key, status in books.ledger.items() if status == "unknown"}
    return {
        "turns": dict(Counter(books.status.values())),
        "effects": {
            "ran": len(ran),
            "unknown, ran": len(unknown & ran),
            "unknown, did not": len(unknown - ran),
        },
        "violations": violations(lines, books),
    }


def judge(site: Site) -> dict[str, Any]:
    return apart(_judge, site)
