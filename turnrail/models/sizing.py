"""How large a request is, with no tokenizer."""

import re

from turnrail.core.messages import ModelRequest
from turnrail.core.sizes import framed_size, messages_size, tool_size

# No tokenizer makes less than about one token of each of these.
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_\u3040-\u9fff\uac00-\ud7af]{1,10}|\d{1,3}")


def estimate_request(request: ModelRequest) -> int:
    """Before any correction by `token_scale`. An assembled prompt has its size on it already."""
    if request.prompt.tokens:
        return request.prompt.tokens
    fixed = sum(map(tool_size, request.tools), framed_size(request.prompt.system))
    return (fixed + messages_size((*request.history, *request.prompt.messages))).tokens


def fewest_tokens(request: ModelRequest) -> int:
    """A size that the request's text cannot be below, whatever the tokenizer."""
    texts = [request.prompt.system, *(each.text for each in (*request.history, *request.prompt.messages))]
    return int(0.85 * sum(len(_WORD.findall(text)) for text in texts))
