"""Errors. Misuse reaches the caller as an exception; a `Fault` inside a turn becomes `Turn.error`."""

from turnrail.core.states import Actor


class TurnrailError(Exception):
    """The base of all that Turnrail raises. The message is one line that names the cause and the remedy."""


class ConfigError(TurnrailError):
    """An agent, model, tool or knowledge base is set up in a way that cannot work."""


class InputError(TurnrailError):
    """A message, decision or file cannot be used."""


class NotFound(TurnrailError):
    """No turn, session, approval or checkpoint has that id."""


class SessionBusy(TurnrailError):
    """The session is running a turn or waiting for an approval."""


class SessionDenied(TurnrailError):
    """The session belongs to another user."""


class AlreadyDecided(TurnrailError):
    """The approval was decided before, or its turn has ended."""


class StoreError(TurnrailError):
    """The store cannot be opened, read or written."""


class HoldLost(StoreError):
    """Another worker has taken the session over, so this one may not write to it."""


class ModelUnavailable(TurnrailError):
    """The model cannot be downloaded, started or reached."""


class InvariantViolation(TurnrailError):
    """A turn ended in a way that the outcome table forbids. This is a bug in Turnrail."""


class Fault(TurnrailError):
    """A failure inside a turn, with a stable code and the actor that failed.

    `partial` is the text that a model had streamed by then. `window` is the context size that an
    overflow revealed.
    """

    def __init__(
        self,
        code: str,
        message: str,
        actor: Actor = Actor.FSM,
        *,
        partial: str = "",
        window: int | None = None,
    ) -> None:
        # Either text may come from outside, and a lone surrogate cannot be stored.
        self.message, self.partial = (text.encode(errors="replace").decode() for text in (message, partial))
        super().__init__(self.message)
        self.code = code
        self.actor = actor
        self.window = window


def one_line(error: BaseException) -> str:
    """What a library's error says, short enough to quote in one of ours."""
    return " ".join(str(error).split())[:300] or type(error).__name__


# Fault codes that change where a turn goes.
CANCELLED = "cancelled"
CONTEXT_OVERFLOW = "context_overflow"
UNREADABLE_REPLY = "unreadable_reply"
