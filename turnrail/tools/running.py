"""Running one permitted call to its envelope."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from turnrail.core.calls import Call, CallStatus, Effect, Envelope, Trust
from turnrail.core.cancellation import Cancellation
from turnrail.core.errors import Fault
from turnrail.core.redaction import Redactor
from turnrail.tools.context import OutcomeUnknown, ToolContext, ToolError, UnusableResult
from turnrail.tools.declaration import Tool
from turnrail.tools.results import envelope_of
from turnrail.tools.trimming import cut

_MAX_ERROR_CHARS = 2_000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
# How long an interrupted async tool may take to clean up before it is left behind.
_GRACE = 0.1
# What httpx, aiohttp and subprocess raise, with no OSError behind it, when no answer comes.
_HANG_UPS = frozenset(
    {"TimeoutException", "ReadError", "RemoteProtocolError", "ServerDisconnectedError", "TimeoutExpired"}
)

# The loop holds tasks weakly.
_left_behind: set[asyncio.Task[Any]] = set()


class _Overdue(Exception):
    """The call outlasted its timeout."""


async def run_tool(tool: Tool, call: Call, context: ToolContext, secrets: Sequence[str] = ()) -> Envelope:
    """Run a call whose arguments are valid. Whatever the tool does, this returns an envelope."""
    spec, secrets = tool.spec, (*secrets, *tool.secrets)
    if context.cancellation.is_set():
        return Envelope.of(call, CallStatus.CANCELLED, error="The turn was cancelled before the call began.")
    writes = spec.effect is not Effect.READ_ONLY
    try:
        returned, errors = await context.cancellation.guard(_attempts, tool, call, context)
    except Fault:
        if writes:
            error = "The turn was cancelled while the call ran, so it may or may not have taken effect."
            return Envelope.of(call, CallStatus.UNKNOWN, error=error, changed_world=True)
        return Envelope.of(call, CallStatus.CANCELLED, error="The turn was cancelled while the call ran.")
    if errors:
        return _failure(call, tool, errors, secrets)
    try:
        return await envelope_of(call, spec, returned, secrets)
    except Exception as error:  # Serialising runs the host's own code.
        cause = error if isinstance(error, UnusableResult) else f"cannot be read ({type(error).__name__})"
        message = f"The call ran{' and took effect' if writes else ''}, but its result {cause}."
        return Envelope.of(call, CallStatus.FAILED, error=message, changed_world=writes)


async def _attempts(tool: Tool, call: Call, context: ToolContext) -> tuple[Any, list[BaseException]]:
    """The result, or the error of every attempt."""
    errors: list[BaseException] = []
    retries = tool.spec.retries if tool.spec.effect.repeatable else 0
    while True:
        returned, error = await _attempt(tool, call, context)
        if error is None:
            return returned, []
        errors.append(error)
        if len(errors) > retries or (isinstance(error, ToolError) and not error.retryable):
            return None, errors
        await asyncio.sleep(min(_FIRST_PAUSE * 2 ** (len(errors) - 1), _LONGEST_PAUSE))


async def _attempt(tool: Tool, call: Call, context: ToolContext) -> tuple[Any, BaseException | None]:
    # Its own signal, so that a timeout reaches a blocking tool without cancelling the turn.
    stop = Cancellation()

    async def caught() -> tuple[Any, BaseException | None]:
        try:
            return await tool.run(call.args, replace(context, cancellation=stop)), None
        except BaseException as error:  # SystemExit in a task would stop the loop, and every turn on it.
            return None, error

    # Its own task, so that a tool which ignores cancellation cannot hold the turn.
    task = asyncio.create_task(caught())
    try:
        await asyncio.wait((task,), timeout=tool.spec.timeout)
        return task.result() if task.done() else (None, _Overdue())
    finally:
        if not task.done():
            task.cancel()
            stop.set()
            _left_behind.add(task)
            task.add_done_callback(_left_behind.discard)
            await asyncio.wait((task,), timeout=_GRACE)


def _failure(call: Call, tool: Tool, errors: list[BaseException], secrets: Sequence[str]) -> Envelope:
    spec, error, status = tool.spec, errors[-1], CallStatus.FAILED
    if isinstance(error, _Overdue):
        status, message = (
            CallStatus.TIMED_OUT,
            f"{tool.origin or spec.name} did not answer within {spec.timeout:g} s.",
        )
    elif isinstance(error, UnusableResult):
        message = f"The call ran, but its result {error}"
    elif isinstance(error, ToolError | OutcomeUnknown):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if not spec.effect.repeatable and _in_doubt(error):
        status, message = CallStatus.UNKNOWN, f"{message} It may or may not have taken effect."
    message = cut(message, 4 * _MAX_ERROR_CHARS).encode(errors="replace").decode()
    message = cut(Redactor(secrets, for_model=True).text(message, personal=False), _MAX_ERROR_CHARS)
    return Envelope.of(
        call,
        status,
        error=message,
        # An error can quote the other side as well as a result can.
        untrusted=spec.trust is Trust.UNTRUSTED and not isinstance(error, _Overdue),
        private=spec.private and not isinstance(error, _Overdue),
        changed_world=spec.effect is not Effect.READ_ONLY
        and not all(isinstance(e, ToolError) for e in errors),
    )


def _in_doubt(error: BaseException) -> bool:
    """Whether a request may have arrived although no answer came back."""
    if isinstance(error, ToolError):
        return False
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = (
            link.exceptions[0] if isinstance(link, BaseExceptionGroup) else link.__cause__ or link.__context__
        )
    if any(isinstance(cause, ConnectionRefusedError) for cause in chain):
        return False
    return any(
        isinstance(cause, _Overdue | OutcomeUnknown | TimeoutError | ConnectionError | asyncio.CancelledError)
        or any(kind.__name__ in _HANG_UPS for kind in type(cause).__mro__)
        for cause in chain
    )
