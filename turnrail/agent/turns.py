"""Carrying a turn from a caller's request to its pause or end."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from turnrail.agent.requests import (
    ResumeOptions,
    TurnOptions,
    check_resume,
    checked_id,
    files_of,
    make_request,
)
from turnrail.agent.runtime import Runtime
from turnrail.agent.streams import Sink
from turnrail.agent.turn import Event, EventType, Turn
from turnrail.core.ids import new_id
from turnrail.core.turn import TurnState
from turnrail.nodes.planner.plan import check_tool_choice
from turnrail.store.database import scrubbed

if TYPE_CHECKING:
    from turnrail.graph.admission import Admission
    from turnrail.graph.decisions import Answers
    from turnrail.graph.passage import Passage
    from turnrail.nodes.run import Emit

Admit = Callable[["Admission", "Emit | None"], Awaitable["Passage"]]


async def new_turn(
    runtime: Runtime, text: str, options: TurnOptions, locale: str
) -> tuple[TurnState, dict[str, bytes]]:
    """The first state of a turn, and its attachments' bytes by hash."""
    request = make_request(text, options, locale)
    request = request.but(
        text=scrubbed(text, runtime.store.secrets), locale=runtime.prompts.locale_for(request.locale)
    )
    files: dict[str, bytes] = {}
    if attached := files_of(options):
        from turnrail.models.attachments import read_attachment

        read = [await asyncio.to_thread(read_attachment, file) for file in attached]
        request = request.but(attachments=tuple(attachment for attachment, _ in read))
        files = {attachment.sha256: data for attachment, data in read}
    return TurnState(id=new_id(12), request=request, started_at=time.time()), files


async def run(
    runtime: Runtime, text: str, options: TurnOptions, locale: str, sink: Sink | None = None
) -> Turn:
    turn, files = await new_turn(runtime, text, options, locale)
    output = options.get("output")

    async def admit(admission: "Admission", emit: "Emit | None") -> "Passage":
        check_tool_choice(turn.request.require, turn.request.forbid, admission.kit.setup.specs)
        return await admission.begin(turn.but(started_at=time.time()), files, emit, output)

    return await carry(runtime, turn.id, admit, sink, fresh=True, output=output)


async def resume(
    runtime: Runtime, turn: str, answers: "Answers", options: ResumeOptions, sink: Sink | None = None
) -> Turn:
    check_resume(options)
    # A wrong id should not cost the start of a model.
    await (await runtime.admission()).check(checked_id("turn", turn), answers)
    by, reason, output = (
        options.get("by"),
        options.get("reason"),
        options.get("output") or runtime.outputs.get(turn),
    )
    return await carry(
        runtime,
        turn,
        lambda to, emit: to.resume(turn, answers, by, reason, emit, output),
        sink,
        output=output,
    )


async def carry(
    runtime: Runtime,
    turn_id: str,
    admit: Admit,
    sink: Sink | None = None,
    *,
    fresh: bool = False,
    output: type[BaseModel] | None = None,
) -> Turn:
    """Cancelling the caller's task cancels the turn, which still ends by the table and is committed."""

    def emit(kind: str, /, **fields: Any) -> None:
        assert sink
        sink(Event(type=kind, turn_id=turn_id, **fields))  # type: ignore[arg-type]

    passage: Passage | None = None
    called_off = False

    async def drive() -> TurnState:
        nonlocal passage
        admission = await runtime.admission()
        passage = await admit(admission, emit if sink else None)
        if called_off:
            passage.run.world.hold.cancellation.set()
        return await admission.engine.drive(passage, fresh=fresh)

    await runtime.supervisor.enter_turn()
    task = asyncio.create_task(drive())
    task.add_done_callback(lambda _: runtime.supervisor.leave_turn())
    try:
        turn = Turn.of(await asyncio.shield(task), runtime.store, output)
    except asyncio.CancelledError:
        called_off = True
        if passage:
            passage.run.world.hold.cancellation.set()
        await asyncio.wait([task])
        raise
    if output and turn.pending:
        runtime.outputs[turn.id] = output
    else:
        runtime.outputs.pop(turn.id, None)
    if sink:
        for approval in turn.pending:
            emit(EventType.APPROVAL, approval=approval)
        emit(EventType.DONE, turn=turn)
    return turn
