"""What goes to a model and what comes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from turnrail.core.calls import Call, ToolSpec
from turnrail.core.record import Record


class Attachment(Record):
    """An image or file. The store keeps its bytes once, under their hash."""

    sha256: str
    name: str
    media_type: str
    size: int


class Message(Record):
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    reasoning: str = ""
    reasoning_field: str | None = None
    """The field that the server sent `reasoning` in, and wants it back in."""


class Prompt(Record):
    """One model request, less the session's history, which is kept only once."""

    purpose: str = "answer"
    """`answer`, or the template of a side call such as `claim_verdict`."""
    system: str = ""
    history: int = 0
    """How many of the session's latest exchanges go between `system` and `messages`."""
    messages: tuple[Message, ...]
    tools: tuple[str, ...] = ()
    force: tuple[str, ...] = ()
    """The reply must call one of these."""
    shape: dict[str, Any] | None = None
    """The JSON Schema of a structured reply."""
    max_tokens: int | None = None
    shown: tuple[int, ...] = ()
    """The numbers of the evidence that survived the budget."""
    tokens: int = 0
    """The estimated size, history and tools included, before `token_scale`."""
    continues: bool = False
    """It ends with a draft and the request to go on, which a server that can extend a reply need not send."""
    otherwise: "Prompt | None" = None
    """What to answer from, with the same history, if this prompt gives no tool call."""


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """A prompt with its references resolved."""

    prompt: Prompt
    history: Sequence[Message] = ()
    tools: Sequence[ToolSpec] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Attachments' bytes, by hash."""


class Usage(Record):
    input_tokens: int = 0
    output_tokens: int = 0
    model_calls: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            model_calls=self.model_calls + other.model_calls,
        )


class Reply(Record):
    """A whole model reply. Reasoning and call markup are already out of `text`."""

    text: str = ""
    reasoning: str = ""
    reasoning_field: str | None = None
    calls: tuple[Call, ...] = ()
    """Native calls and those written as text alike, with distinct ids."""
    truncated: bool = False
    """The token limit cut it off, in its text or inside a call."""
    broken_markup: str | None = None
    """Text that set out to be a call and would not parse."""
    usage: Usage = Usage(model_calls=1)
    model: str = ""
    notes: tuple[str, ...] = ()
    """What it took to get the reply, for the trace: retries, a fallback, a refused `tool_choice`."""


class Capabilities(Record):
    model: str
    native_tools: bool = True
    forced_choice: bool = True
    images: bool = True
    structured_output: bool = True
    can_judge: bool = True
    context_window: int = 128_000
    max_output_tokens: int | None = None
    remote: bool = True
    exact_tokens: bool = False
    """`count_tokens` uses the model's own tokenizer."""
    token_scale: float = 1.0
    """Reported tokens per estimated token, learnt from earlier replies."""
    passage_tokens: int | None = None
    """The most that one search may add to a prompt, for a model that reads slowly."""
    tools_apart: bool = False
    """It cannot choose tools and answer under one prompt, so it is given `Prompt.otherwise` too."""


Listener = Callable[[Literal["draft", "reasoning"], str], None]
"""Receives each new piece of a reply as it streams."""


class ChatModel(Protocol):
    """A model as the runtime sees it. It may be called from several event loops."""

    @property
    def capabilities(self) -> Capabilities: ...

    @property
    def secrets(self) -> tuple[str, ...]:
        """Configured values that must be stored nowhere."""

    def missing(self) -> Literal["weights", "runtime", "endpoint"] | None:
        """What must be there before `start`. Looks at this machine only, and loads nothing."""

    async def download(self) -> None:
        """Fetch and prepare missing weights, or raise `ModelUnavailable`."""

    async def start(self) -> None:
        """Start serving and pass a health check, or raise `ModelUnavailable`."""

    async def stop(self) -> None:
        """Release servers and connections. `start` may follow."""

    async def complete(self, request: ModelRequest, listener: Listener | None = None) -> Reply:
        """One reply, or a `Fault` whose actor is `llm`. Cancelling the task ends the request."""

    async def count_tokens(self, request: ModelRequest) -> int:
        """The size of the request: exact where `capabilities.exact_tokens`, else the estimate."""
