from contextlib import ExitStack, closing
from statistics import median

import click

from benchmarks.bytecode import compile_turnrail
from benchmarks.peers.processes import OURS, PEERS, WITH_CLAIMS, Contender, Server, install_peers
from benchmarks.peers.rows import ROWS, Measure, collect


def _names(known):
    def split(ctx, param, value):
        names = [name.strip() for name in value.split(",")]
        if unknown := set(names) - set(known):
            raise click.BadParameter(f"{', '.join(sorted(unknown))}; choose from {', '.join(known)}")
        return list(dict.fromkeys(names))

    return {"callback": split, "default": ",".join(known), "show_default": True}


def _verdict(measure: Measure, medians: dict[str, float]) -> list[str]:
    peers = [value for name, value in medians.items() if name in PEERS]
    if "turnrail" not in medians or not peers:
        return ["", ""]
    ratio = medians["turnrail"] / (max(peers) if measure.higher_is_better else min(peers))
    if measure.target is None:
        return [f"{ratio:.2f}", ""]
    met = ratio >= measure.target if measure.higher_is_better else ratio <= measure.target
    sign = "≥" if measure.higher_is_better else "≤"
    return [f"{ratio:.2f}", f"{sign} {measure.target} {'met' if met else 'missed'}"]


def _print_row(label: str, cells: list[str]) -> None:
    click.echo(f"| {label:<35} | {' | '.join(cell.rjust(13) for cell in cells)} |")


@click.command()
@click.option("--rows", help="Workloads, between commas.", **_names(ROWS))
@click.option("--contenders", help="Frameworks, between commas.", **_names(OURS | PEERS))
@click.option(
    "--rounds",
    type=click.IntRange(1),
    default=21,
    show_default=True,
    help="Turns to measure. `paced` and `handbook` take a third as many, `many` and `start` a seventh.",
)
def main(rows: list[str], contenders: list[str], rounds: int) -> None:
    """Run Turnrail beside other agent frameworks, and print the medians as a Markdown table."""
    compile_turnrail()
    if PEERS.keys() & contenders:
        install_peers()
    with ExitStack() as stack:
        server = stack.enter_context(closing(Server()))
        workers = [stack.enter_context(closing(Contender(name))) for name in contenders]
        _print_row("median", [*contenders, "to best peer", "target"])
        _print_row("---", ["---:"] * (len(contenders) + 2))
        for row in rows:
            # The cost of the claim check is shown on one row: no peer makes those calls.
            entered = [each for each in workers if each.name != WITH_CLAIMS or row == "tool"]
            for measure, samples in collect(ROWS[row](server, entered, rounds) if entered else ()).items():
                medians = {name: median(values) for name, values in samples.items()}
                cells = [f"{medians[name]:.1f}" if name in medians else "" for name in contenders]
                _print_row(measure.label, cells + _verdict(measure, medians))


main(prog_name="python -m benchmarks.peers")
