"""How long commands take, process start included, on a store of many turns."""

import resource
import subprocess
import sys
import tempfile
from contextlib import closing
from statistics import median

import click

from turnrail import Agent
from turnrail.store import Store
from turnrail.testing import ScriptedModel

COMMANDS = ["--help", "ask --help", "sessions", "sessions show s7", "approvals", "effects", "graph"]
# Each table's row of the one real turn, with the columns that make a copy another turn of another session.
_COPIES = {
    "sessions": {"id": "'s' || n", "updated_at": "updated_at + n"},
    "exchanges": {"session": "'s' || n"},
    "turns": {"id": "'t' || n", "session": "'s' || n"},
    "batches": {"turn": "'t' || n"},
}


def multiply(tx, count: int) -> None:
    for table, changes in _COPIES.items():
        columns = [
            changes.get(name, name) for (name,) in tx.all("SELECT name FROM pragma_table_info(?)", table)
        ]
        tx.run(
            "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) "
            f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {table}, copies",
            count - 1,
        )


def cpu_ms(words: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "turnrail", *words], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


@click.command(help=__doc__)
@click.option("--turns", type=click.IntRange(8), default=100_000, show_default=True)
def main(turns: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with Agent(ScriptedModel("Hello."), store=f"{folder}/turnrail.db") as agent:
            agent.run("Hi")
        with closing(Store(agent.store.url)) as store:
            store.write(multiply, turns)
        for command in COMMANDS:
            click.echo(
                f"{command:<20}{median(cpu_ms(command.split(), folder) for _ in range(5)):6.0f} ms CPU"
            )


if __name__ == "__main__":
    main()
