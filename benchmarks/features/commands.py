"""All that is no turn: declaring, indexing, inspecting and pruning."""

from benchmarks.features import agents
from benchmarks.features.routes import by_api, command
from benchmarks.features.timing import row, timed
from turnrail import Knowledge, replay


def _command_row(label: str, *words: object, repeats: int = 5) -> None:
    row(label, timed(lambda: command(*words), repeats))


def basics() -> None:
    _command_row("`turnrail --help`", "--help")
    row("declare 200 tools", timed(lambda: agents.finders(200), 5))


def large_result() -> None:
    with agents.large_result() as agent:
        turn = by_api(agent, "List")
        row("the trace of a turn with a 5 MB tool result", timed(lambda: turn.trace, 5))
        row("its export", timed(lambda: turn.export("case.zip"), 5))
    row("its replay", timed(lambda: replay("case.zip"), 5))
    _command_row("`turnrail replay` of it", "replay", "case.zip", repeats=3)


def documents(query: str) -> None:
    for pages in (5, 500):
        ingest = ["ingest", f"{pages}.pdf", "--index", f"index-{pages}"]
        _command_row(f"`turnrail ingest` of a {pages}-page PDF", *ingest, repeats=1)
    _command_row("the same again, unchanged", *ingest)
    with Knowledge("500.pdf", index="index-500") as knowledge:
        row("a search of it", timed(lambda: knowledge.search(query), 21))
    _command_row("`turnrail search` of it", "search", query, "--index", "index-500")


def full_store(turn: str) -> None:
    """It leaves the store empty."""
    store = ["--store", "full.db"]
    for words in (["sessions"], ["approvals"], ["trace", turn], ["checkpoints", turn], ["recover"]):
        _command_row(f"`turnrail {words[0]}` on 100,000 turns", *words, *store)
    _command_row("`turnrail prune` of them all", "prune", "--older-than", "0", *store, repeats=1)
