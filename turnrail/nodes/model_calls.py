"""Every model call of a turn: recorded, traced, counted and open to cancellation."""

from collections.abc import Callable, Sequence
from typing import Literal

from turnrail.core.errors import Fault
from turnrail.core.messages import ChatModel, Message, ModelRequest, Prompt, Reply
from turnrail.core.states import Actor, SpanName
from turnrail.core.turn import TurnState
from turnrail.nodes.run import Parts, Run
from turnrail.prompts.asking import Asker
from turnrail.prompts.history import history_messages
from turnrail.store import blobs

Pick = Callable[[Parts], ChatModel | None]
"""Chooses a model other than the agent's own, or None for that one."""


async def call_model(run: Run, turn: TurnState, prompt: Prompt, pick: Pick | None = None) -> Reply:
    key = run.tape.key("reply", prompt.purpose)
    with run.tape.span(SpanName.CALL_MODEL, Actor.LLM, purpose=prompt.purpose, entry=key) as span:
        await run.tape.decide(run.tape.key("prompt", prompt.purpose), Prompt, lambda: prompt)
        reply: Reply = await run.tape.outside(key, Reply, lambda: _complete(run, turn, prompt, pick))
        usage = reply.usage
        span.set(model=reply.model, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
        for note in reply.notes:
            span.log("note", text=note)
    run.usage += usage
    return reply


def asker(run: Run, turn: TurnState, pick: Pick | None = None) -> Asker:
    """Side calls, whose text is not streamed."""
    return Asker(lambda prompt: call_model(run, turn, prompt, pick), run.prompts, turn.request.locale)


async def resolve(run: Run, turn: TurnState, prompt: Prompt) -> ModelRequest:
    history: Sequence[Message] = ()
    session = run.session.summarised(turn.summary)
    digests = {attachment.sha256 for message in prompt.messages for attachment in message.attachments}
    if prompt.history:
        history = history_messages(run.prompts, session, turn, prompt.history)
        earlier = session.exchanges[-prompt.history :]
        digests.update(file.sha256 for each in earlier if each.attachments for file in each.attachments)
    files = await run.world.hold.store.aread(blobs.files, digests) if digests else {}
    return ModelRequest(prompt, history, [run.setup.specs[name] for name in prompt.tools], files)


async def _complete(run: Run, turn: TurnState, prompt: Prompt, pick: Pick | None) -> Reply:
    world, emit = run.world, run.emit
    model = (pick and pick(world.parts)) or world.parts.model
    request = await resolve(run, turn, prompt)
    drafted: list[str] = []

    def listen(kind: Literal["draft", "reasoning"], text: str) -> None:
        if kind == "draft":
            drafted.append(text)
        if emit:
            emit(kind, text=text)

    answering = prompt is turn.prompt
    try:
        return await world.hold.cancellation.guard(model.complete, request, listen if answering else None)
    except Fault as fault:
        # What a side call had written is no draft of the answer.
        fault.partial = (fault.partial or "".join(drafted)) if answering else ""
        raise
