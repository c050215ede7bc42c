"""Exit codes, and errors as one line."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NoReturn

import click

from turnrail.cli.output import note, one_line
from turnrail.core.errors import AlreadyDecided, ModelUnavailable, SessionBusy, StoreError, TurnrailError


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    """The command ran and the result is bad: a failed turn, a replay that differs, a failed check."""
    BAD_INPUT = 2
    PAUSED = 3
    INTERRUPTED = 4
    """The turn failed, and its session keeps a side effect or a broken draft."""
    CONFLICT = 5
    UNAVAILABLE = 6
    STOPPED = 130


def leave(code: Exit) -> NoReturn:
    raise click.exceptions.Exit(code)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Anything else that is raised is a bug, and keeps its traceback."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        _fail(error.format_message() + hint, Exit.BAD_INPUT)
    except (SessionBusy, AlreadyDecided) as error:
        _fail(str(error), Exit.CONFLICT)
    except (ModelUnavailable, StoreError) as error:
        _fail(str(error), Exit.UNAVAILABLE)
    except TurnrailError as error:
        _fail(str(error), Exit.BAD_INPUT)
    except OSError as error:
        if error.errno == errno.EPIPE:  # click ends quietly when the reader has gone, as after `| head`.
            raise
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), Exit.BAD_INPUT)
    except (KeyboardInterrupt, click.Abort):
        leave(Exit.STOPPED)


def _fail(message: str, code: Exit) -> NoReturn:
    note(f"error: {one_line(message)}", fg="red")
    leave(code)
