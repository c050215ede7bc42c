"""Why a request failed, read from whatever shape the provider gave the error."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from turnrail.core.errors import CONTEXT_OVERFLOW

RATE_LIMITED = "rate_limited"
UNAVAILABLE = "model_unavailable"
TIMED_OUT = "model_timeout"
STREAM_BROKEN = "stream_broken"
UNAUTHORIZED = "model_unauthorized"
NOT_FOUND = "model_not_found"
OUT_OF_QUOTA = "out_of_quota"
REFUSED = "request_refused"
FILTERED = "content_filtered"
NO_IMAGES = "images_unsupported"
NO_TOOLS = "tools_unsupported"

TRANSIENT = frozenset({RATE_LIMITED, UNAVAILABLE, TIMED_OUT, STREAM_BROKEN})
"""The same request may work in a moment."""
OUTAGES = TRANSIENT | {UNAUTHORIZED, NOT_FOUND, OUT_OF_QUOTA}
"""The same request may work on another model."""

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|ContextWindowExceeded|ContextOverflow"
    r"|maximum context length|context (size|length|window) (is only|has been exceeded)|prompt is too long"
    r"|(exceeds?|longer than) the (available |model's )?context|exceed context limit"
    r"|tokens exceed the configured|input token count .{0,20}exceeds|range of input length"
    r"|max_tokens must be at least 1, got -|no user query found|request too large for .{0,200}tokens per min",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:context length is (?:only )?|context (?:size|length) \(|\"n_ctx\":|tokens allowed \(|tokens > "
    r"|configured limit of |\(TPM\): Limit |input length should be \[1, |context limit: \d+ \+ \d+ > )"
    r"(\d{3,9})"
)
_PROMPT_SIZE = re.compile(
    r"(\d{1,9}) in (?:the messages|your prompt)|(?:passed|request has|at least) (\d{1,9}) input tokens"
    r"|context limit: (\d{1,9})"
)
_NO_IMAGES = re.compile(
    r"image_url is only supported|unknown variant .image_url|image(s| input)? (is|are) not supported"
    r"|not (a multimodal|support (image|vision|multimodal))",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"not support tools|enable-auto-tool-choice|tools param requires", re.IGNORECASE)
_BY_STATUS = {401: UNAUTHORIZED, 402: OUT_OF_QUOTA, 403: UNAUTHORIZED, 404: NOT_FOUND, 408: TIMED_OUT}
_BY_STATUS |= {409: UNAVAILABLE, 413: CONTEXT_OVERFLOW, 429: RATE_LIMITED}
_REMEDIES = {
    CONTEXT_OVERFLOW: "shorten the prompt, or set context_window to the server's real one",
    RATE_LIMITED: "try later, or give the model a fallback",
    UNAUTHORIZED: "check api_key",
    NOT_FOUND: "check the model's name and base_url",
    OUT_OF_QUOTA: "check the account's billing",
    REFUSED: "check the model's options",
    FILTERED: "reword the message, or change the provider's filter",
    NO_IMAGES: "leave the image out, or use a model that reads images",
    NO_TOOLS: "set native_tools=False to put the tools in the prompt",
    TIMED_OUT: "check the server, or raise the model's timeout",
}
_SHOWN_CHARS = 400
_READ_CHARS = 8000


class Failure(Exception):
    """One failed attempt. `said` is all that the server said, and `summary` the part for people."""

    def __init__(
        self, code: str, summary: str, *, said: str = "", window: int | None = None, wait: float | None = None
    ) -> None:
        super().__init__(summary)
        self.code = code
        self.summary = summary
        self.said = said
        self.window = window
        self.wait = wait

    @property
    def prompt_tokens(self) -> int | None:
        """The prompt's size, where an overflow gives it apart from the room asked for the reply."""
        found = _PROMPT_SIZE.search(self.said)
        return int(found[found.lastindex or 0]) if found else None

    def reason(self, secrets: tuple[str, ...]) -> str:
        """One line for people. Servers echo keys, so these go before the line is shortened."""
        line = self.summary
        for secret in secrets:
            line = line.replace(secret, "[key]")
        return " ".join(line.split())[:_SHOWN_CHARS].rstrip(". ")

    @property
    def remedy(self) -> str:
        return _REMEDIES.get(self.code, "check the server and try again")


def from_response(status: int | None, body: Any, headers: Mapping[str, str] | None = None) -> Failure:
    """An error response. With no status, it is an error frame inside a stream that began well."""
    said = (body if isinstance(body, str) else orjson.dumps(body, default=str).decode())[:_READ_CHARS]
    error = _innermost(body)
    message = (
        str(error.get("message") or error.get("detail") or said) if isinstance(error, dict) else str(error)
    )
    if status is None:
        stated = error.get("code") if isinstance(error, dict) else None
        status = stated if isinstance(stated, int) and stated >= 400 else 500
    else:
        message = f"HTTP {status}: {message}" if message else f"HTTP {status}"
    code = _code(status, said)
    window = _WINDOW.search(said) if code == CONTEXT_OVERFLOW else None
    return Failure(
        code, message, said=said, window=(window and int(window[1])) or None, wait=_wait(headers or {})
    )


def from_exception(error: Exception) -> Failure:
    """An error of the OpenAI SDK or of another provider's, which mostly have the same attributes."""
    response = getattr(error, "response", None)
    statuses = [getattr(error, "status_code", None), getattr(response, "status_code", None)]
    status = next((each for each in (*statuses, getattr(error, "code", None)) if isinstance(each, int)), None)
    body = getattr(error, "body", None)
    if status is not None:
        return from_response(status, body or str(error), getattr(response, "headers", None))
    if body:
        return from_response(None, body)
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
    summary = f"{type(error).__name__}: {error}"
    if "Timeout" in kinds:
        return Failure(TIMED_OUT, summary)
    if "Connect" in kinds or "Transport" in kinds:
        return Failure(UNAVAILABLE, summary)
    failure = from_response(400, summary)
    failure.summary = summary
    return failure


def _innermost(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    while isinstance(body, dict) and body.get("error") and body["error"] is not True:
        body = body["error"]
    return body


def _code(status: int, said: str) -> str:
    # The wording comes first: an overflow has been seen as a 200, a 400, a 429 and a 500.
    if _OVERFLOW.search(said):
        return CONTEXT_OVERFLOW
    if _NO_IMAGES.search(said):
        return NO_IMAGES
    if _NO_TOOLS.search(said):
        return NO_TOOLS
    if "insufficient_quota" in said:
        return OUT_OF_QUOTA
    if status == 400 and "API key not valid" in said:
        return UNAUTHORIZED
    if status == 400 and '"content_filter"' in said:
        return FILTERED
    return _BY_STATUS.get(status) or (
        UNAVAILABLE if status >= 500 else NOT_FOUND if status < 400 else REFUSED
    )


def _wait(headers: Mapping[str, str]) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return max(0.0, float(milliseconds) / 1000)
        value = headers.get("retry-after", "")
        if value[:1].isalpha():
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        return max(0.0, float(value))
    except ValueError:
        return None
