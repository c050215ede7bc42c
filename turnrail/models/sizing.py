"""How large a request is, with no tokenizer."""

import re

import orjson

from turnrail.core.messages import Message, ModelRequest
from turnrail.core.tokens import attachment_tokens, estimate_tokens

_MESSAGE_TOKENS = 4
# No tokenizer makes less than about one token of each of these.
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_\u3040-\u9fff\uac00-\ud7af]{1,10}|\d{1,3}")


def estimate_request(request: ModelRequest) -> int:
    """Before any correction by `token_scale`. An assembled prompt has its size on it already."""
    if request.prompt.tokens:
        return request.prompt.tokens
    schemas = [[tool.name, tool.description, tool.parameters] for tool in request.tools]
    fixed = request.prompt.system + (orjson.dumps(schemas).decode() if schemas else "")
    return estimate_tokens(fixed) + sum(map(_estimate, (*request.history, *request.prompt.messages)))


def fewest_tokens(request: ModelRequest) -> int:
    """A size that the request's text cannot be below, whatever the tokenizer."""
    texts = [request.prompt.system, *(each.text for each in (*request.history, *request.prompt.messages))]
    return int(0.85 * sum(len(_WORD.findall(text)) for text in texts))


def _estimate(message: Message) -> int:
    calls = "".join(call.tool + orjson.dumps(call.args).decode() for call in message.calls)
    files = sum(map(attachment_tokens, message.attachments))
    return _MESSAGE_TOKENS + estimate_tokens(message.text + calls) + files
