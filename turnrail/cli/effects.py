"""effects."""

import click

from turnrail.cli.options import (
    Flags,
    by_option,
    command_line,
    current_user,
    json_option,
    open_store,
    store_options,
)
from turnrail.cli.output import local_time, note, show, show_json, show_table
from turnrail.cli.results import call_text


@click.command()
@click.argument("key", required=False)
@click.option("--happened/--did-not-happen", default=None, help="What you found in the other system.")
@click.option("--note", "remark", metavar="TEXT", help="How you know, for the record.")
@by_option
@store_options
@json_option
def effects(
    key: str | None, happened: bool | None, remark: str | None, by: str | None, flags: Flags, as_json: bool
) -> None:
    """List the side effects that timed out or died in flight. With KEY, record what really happened.

    KEY is the idempotency key that the tool was given. Recording runs nothing.
    """
    from turnrail.store import ledger

    if key is None and happened is None:
        _list(flags, as_json)
        return
    if key is None or happened is None:
        raise click.UsageError("To record a result, give KEY and one of --happened and --did-not-happen.")
    with open_store(flags) as store:
        entry = store.write(ledger.resolve, key, happened, by or current_user(), remark)
    if as_json:
        show_json(entry)
    else:
        call = call_text(entry.envelope.tool, entry.envelope.args)
        show(f"Recorded that {call} {'happened' if happened else 'did not happen'}.")


def _list(flags: Flags, as_json: bool) -> None:
    from turnrail.store import ledger

    with open_store(flags) as store:
        entries = store.read(ledger.unknown)
    if as_json:
        show_json(entries)
    elif entries:
        rows = (
            (
                each.key,
                local_time(each.started_at),
                each.turn,
                call_text(each.envelope.tool, each.envelope.args),
            )
            for each in entries
        )
        show_table(("KEY", "STARTED", "TURN", "CALL"), rows)
        record = command_line("effects", "KEY", "--happened", flags=flags)
        note(f"Look in the other system, then: {record} (or --did-not-happen)", dim=True)
    else:
        note("No side effect is in doubt.", dim=True)
