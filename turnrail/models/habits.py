"""What one server has shown of itself, and how a request is fitted to that."""

import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from turnrail.core.calls import ToolSpec
from turnrail.core.errors import CONTEXT_OVERFLOW
from turnrail.core.messages import Capabilities, ModelRequest, Reply
from turnrail.models.encoding import Dialect, call_schema, is_visual
from turnrail.models.failures import NO_IMAGES, REFUSED, Failure
from turnrail.models.markup.literals import Malformed, whole_json
from turnrail.models.sizing import estimate_request, fewest_tokens

_MIN_REPLY_TOKENS = 256
_MIN_CUT_WINDOW = 1000
_MIN_SAMPLE_TOKENS = 300
_GUESS_SECONDS = 600.0
_OUTPUT_CAP = re.compile(r"(?:at most |max_tokens(?: is| should be) \[1, |max_tokens: \d+ > )(\d{3,9})")
_FORMAT = re.compile(r"response_format|json_schema|json_object", re.IGNORECASE)
_DIALECTS = (
    (re.compile(r"reasoning_content.{0,80}(must be passed back|is missing)"), Dialect.ALWAYS_REASONING),
    (re.compile(r"\breasoning(_content)?\b"), Dialect.NO_REASONING),
    (re.compile(r"thought_signature"), Dialect.SIGNED_CALLS),
    (re.compile(r"invalid_function_call|length of 9"), Dialect.SHORT_IDS),
)


class Wording(NamedTuple):
    """A request as this server should get it."""

    tools: Sequence[ToolSpec]
    options: dict[str, Any]
    dialect: Dialect


class Habits:
    def __init__(self, capabilities: Capabilities, dialect: Dialect = Dialect.PLAIN) -> None:
        self._capabilities = capabilities
        self.dialect = dialect
        if not capabilities.native_tools:
            self.dialect |= Dialect.PROMPTED
        if not capabilities.images:
            self.dialect |= Dialect.NO_IMAGES
        self.limit_name = "max_tokens"
        self.shapes_beside_tools = False
        """Most servers enforce a response format by a grammar, which leaves no way to call a tool."""
        self._format = "json_schema" if capabilities.structured_output else None
        self._takes_choice = capabilities.forced_choice
        self._takes_stream_options = True
        self._output_cap: int | None = None
        self._guess: tuple[float, int] | None = None

    @property
    def capabilities(self) -> Capabilities:
        if self._guess and time.monotonic() > self._guess[0]:
            self.learn(context_window=self._guess[1])
            self._guess = None
        return self._capabilities

    def learn(self, **changes: Any) -> None:
        self._capabilities = self._capabilities.but(**changes)

    def word(self, request: ModelRequest) -> Wording:
        prompt, tools = request.prompt, request.tools
        native = self._capabilities.native_tools
        if not self._capabilities.images:
            for attachment in (each for message in prompt.messages for each in message.attachments):
                if is_visual(attachment):
                    raise Failure(NO_IMAGES, f"it reads only text, so it cannot be given {attachment.name!r}")
        options: dict[str, Any] = (
            {"stream_options": {"include_usage": True}} if self._takes_stream_options else {}
        )
        if limit := self._reply_limit(request):
            options[self.limit_name] = limit
        # Offering nothing else is what is left of forcing on a server that ignores `tool_choice`.
        if forced := [spec for spec in tools if spec.name in prompt.force] if prompt.force else None:
            tools = forced
            if not native:
                options |= self._formatted("tool_call", call_schema(forced))
            elif self._takes_choice:
                named = {"type": "function", "function": {"name": forced[0].name}}
                options["tool_choice"] = named if len(forced) == 1 else "required"
        elif prompt.shape is not None and (not tools or self.shapes_beside_tools):
            options |= self._formatted(re.sub(r"[^\w-]", "_", prompt.purpose, flags=re.ASCII), prompt.shape)
        return Wording(tools if native else (), options, self.dialect)

    def reword(self, request: ModelRequest, sent: Wording, failure: Failure) -> tuple[Wording, str] | None:
        """Another way to ask, and a note of it, when the failure names something that can be changed."""
        if failure.code == CONTEXT_OVERFLOW:
            return self._with_less_room(request, sent, failure)
        if failure.code == NO_IMAGES:
            self.learn(images=False)
            self.dialect |= Dialect.NO_IMAGES
            return None if sent.dialect & Dialect.NO_IMAGES else (self.word(request), "images refused")
        if failure.code != REFUSED:
            return None
        if "response_format" in sent.options and "invalid schema" in failure.said.lower():
            return sent._replace(options=_without(sent.options, "response_format")), "this schema refused"
        note = self._drop_option(sent.options, failure.said) or self._change_dialect(
            sent.dialect, failure.said
        )
        return (self.word(request), note) if note else None

    def observe(self, request: ModelRequest, sent: Wording, reply: Reply) -> str | None:
        """Learn from a reply, and note an option that was ignored. Raises if the server cut the prompt."""
        if reply.usage.input_tokens >= _MIN_SAMPLE_TOKENS:
            self._compare_sizes(request, reply.usage.input_tokens)
        if reply.truncated or reply.broken_markup is not None:
            return None
        if "tool_choice" in sent.options:
            honoured = any(call.tool in request.prompt.force for call in reply.calls)
            self.learn(forced_choice=honoured)
            return None if honoured else "tool_choice ignored"
        if "response_format" in sent.options and not reply.calls:
            try:
                whole_json(reply.text)
            except Malformed:
                self.learn(structured_output=False)
                return "response_format ignored"
        return None

    def _formatted(self, name: str, schema: dict[str, Any]) -> dict[str, Any]:
        if self._format == "json_schema":
            return {
                "response_format": {"type": "json_schema", "json_schema": {"name": name, "schema": schema}}
            }
        return {"response_format": {"type": self._format}} if self._format else {}

    def _size(self, request: ModelRequest) -> int:
        return int(estimate_request(request) * self._capabilities.token_scale)

    def _reply_limit(self, request: ModelRequest) -> int | None:
        limit = request.prompt.max_tokens or self._capabilities.max_output_tokens
        if not limit:
            return None
        room = max(_MIN_REPLY_TOKENS, self._capabilities.context_window - self._size(request))
        return min(limit, room, self._output_cap or limit)

    def _with_less_room(
        self, request: ModelRequest, sent: Wording, failure: Failure
    ) -> tuple[Wording, str] | None:
        """When the prompt fits and only the room asked for the reply does not, no trimming would help."""
        if not failure.window:
            return None
        self._guess = None
        self.learn(context_window=min(failure.window, self._capabilities.context_window))
        limit, stated = sent.options.get(self.limit_name), failure.prompt_tokens
        if not limit or stated is None:
            return None
        if not _MIN_REPLY_TOKENS <= failure.window - max(stated, self._size(request)) < limit:
            return None
        # "At least" is a figure that vLLM works back from the limit. With no limit, it uses what is left.
        options = _without(sent.options, self.limit_name)
        if "at least" not in failure.said:
            options[self.limit_name] = failure.window - max(stated, self._size(request))
        return sent._replace(options=options), f"{self.limit_name} lowered to fit the window"

    def _drop_option(self, options: dict[str, Any], said: str) -> str | None:
        if "tool_choice" in options and re.search(r"tool.choice", said, re.IGNORECASE):
            self._takes_choice = False
            self.learn(forced_choice=False)
            return "tool_choice refused"
        if "response_format" in options and _FORMAT.search(said):
            refused = options["response_format"]["type"]
            self._format = "json_object" if refused == "json_schema" else None
            self.learn(structured_output=False)
            return f"response_format {refused} refused"
        if "stream_options" in options and ("stream_options" in said or "include_usage" in said):
            self._takes_stream_options = False
            return "stream_options refused"
        if (cap := _OUTPUT_CAP.search(said)) and int(cap[1]) < options.get(self.limit_name, 0):
            self._output_cap = int(cap[1])
            return f"{self.limit_name} capped at {cap[1]}"
        if "max_tokens" in options and "max_completion_tokens" in said:
            self.limit_name = "max_completion_tokens"
            return "max_tokens refused"
        return None

    def _change_dialect(self, sent: Dialect, said: str) -> str | None:
        wanted = next((dialect for pattern, dialect in _DIALECTS if pattern.search(said)), None)
        if wanted is None or wanted & sent:
            return None
        self.dialect |= wanted
        return f"history rewritten: {str(wanted.name).lower()}"

    def _compare_sizes(self, request: ModelRequest, reported: int) -> None:
        known, estimate = self._capabilities, max(1, estimate_request(request))
        ratio = reported / estimate
        if ratio < 0.75 * known.token_scale and _MIN_CUT_WINDOW <= reported < fewest_tokens(request):
            # The server never said so, and may be given a larger window, so this guess lapses.
            self._guess = (
                time.monotonic() + _GUESS_SECONDS,
                self._guess[1] if self._guess else known.context_window,
            )
            self.learn(context_window=min(reported, known.context_window))
            summary = f"the server read only {reported} of about {estimate} tokens"
            raise Failure(CONTEXT_OVERFLOW, summary, window=reported)
        if known.exact_tokens or request.files or not 0.5 <= ratio <= 3:
            return
        # Too low a scale overflows, so it rises at once and falls slowly.
        scale = ratio if ratio > known.token_scale else 0.75 * known.token_scale + 0.25 * ratio
        if abs(scale - known.token_scale) > 0.02:
            self.learn(token_scale=round(scale, 2))


def _without(options: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != name}
