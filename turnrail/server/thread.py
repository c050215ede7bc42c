"""What a server's thread holds, and how a request is read from it."""

from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from mimetypes import guess_extension
from typing import Annotated, Any, NamedTuple, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import add_messages

from turnrail.agent.requests import File
from turnrail.core.errors import InputError
from turnrail.core.states import Outcome
from turnrail.core.turn import TurnState


class Conversation(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class ThreadValues(Conversation, total=False):
    turn: Annotated[dict[str, Any], lambda _, latest: latest]
    """A view of the latest turn. The store has the turn itself, so editing this changes nothing."""


class Caller(NamedTuple):
    session: str
    user: str | None
    groups: tuple[str, ...]
    run: str | None
    """The same when the server delivers a run again, as it does after a worker has died."""


def caller_of(config: RunnableConfig) -> Caller:
    configurable = config["configurable"]
    if not configurable.get("thread_id"):
        raise InputError("A run needs a thread, which is its session; create one first.")
    user = configurable.get("langgraph_auth_user")
    # The server's authentication gives an object. Whatever came in a request body is plain JSON.
    if isinstance(user, dict):
        user = None
    groups = ()
    with suppress(AttributeError, KeyError):
        groups = user.groups or ()  # type: ignore[union-attr]
    run = configurable.get("run_id") or config.get("metadata", {}).get("run_id")
    identity = getattr(user, "identity", None) or None
    session = str(configurable["thread_id"])
    return Caller(session, identity, (groups,) if isinstance(groups, str) else groups, run and str(run))


def question_of(values: Mapping[str, Any]) -> tuple[HumanMessage, list[File]]:
    """The thread's last message, and its files. Earlier ones are not read: the session is the history."""
    message = values["messages"][-1] if values.get("messages") else None
    if not isinstance(message, HumanMessage):
        raise InputError("The last message must be the user's; send one in `messages`.")
    return message, [_file(dict(block)) for block in message.content_blocks if block["type"] != "text"]


def _file(block: dict[str, Any]) -> File:
    try:
        data = b64decode(block["base64"])
    except (KeyError, ValueError):
        raise InputError("A message may hold text, and images or files as base64; send the bytes.") from None
    name = block.get("extras", {}).get("filename")
    return name or f"attachment{guess_extension(block.get('mime_type', '')) or ''}", data


def update_of(turn: TurnState) -> dict[str, Any]:
    """No draft is in it. The answer appears once it is committed."""
    committed = turn.outcome is Outcome.COMMITTED
    citations = [each.model_dump() for each in turn.attempts[-1].verdict.citations] if committed else []
    view = {
        "id": turn.id,
        "path": [step.state.value for step in turn.steps],
        "pending": [approval.id for approval in turn.pending],
        "calls": [
            {"tool": each.tool, "args": each.args, "status": each.status.value} for each in turn.envelopes
        ],
        "outcome": turn.outcome and turn.outcome.value,
        "error": turn.error and turn.error.model_dump(mode="json", include={"code", "actor", "message"}),
        "citations": citations,
    }
    if not committed:
        return {"turn": view}
    # With the turn's id, an answer that is reported twice is still one message.
    answer = AIMessage(turn.draft, id=turn.id, response_metadata={"turn": turn.id, "citations": citations})
    return {"turn": view, "messages": [answer]}
