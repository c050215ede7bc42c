"""How servers say that a prompt is too long. Each entry is a response and the window that it reveals."""

from turnrail.core.messages import Reply, Usage
from turnrail.testing import Raw, sse

_MAXIMUM = "This model's maximum context length is 4096 tokens."
_SPLIT = f"{_MAXIMUM} However, you requested 9000 tokens (8500 in the messages, 500 in the completion)."


def error(message, status=400, **fields):
    return Raw({"error": {"message": message, "type": "invalid_request_error"} | fields}, status)


def _flat(message):
    return Raw({"object": "error", "message": message, "type": "BadRequestError", "code": 400}, 400)


def _gemini(wrap):
    message = "The input token count (8500) exceeds the maximum number of tokens allowed (4096)."
    return Raw(wrap({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}), 400)


_OPENAI = error(f"{_MAXIMUM} However, your messages resulted in 8500 tokens.", code="context_length_exceeded")
_SGLANG = "The input (8500 tokens) is longer than the model's context length (4096 tokens)."
_TOO_LONG = "prompt is too long: 8500 tokens > 4096 maximum"

OVERFLOWS = {
    "OpenAI": (_OPENAI, 4096),
    "OpenAI, requested": (error(_SPLIT), 4096),
    "OpenAI, configured limit": (error("Input tokens exceed the configured limit of 4096 tokens."), 4096),
    "OpenAI, input": (error("Your input exceeds the context window of this model."), None),
    "OpenAI, tokens per minute": (
        error(
            "Request too large for gpt-4.1 in organization org-1 on tokens per min (TPM): "
            "Limit 4096, Requested 8500.",
            429,
            type="tokens",
            code="rate_limit_exceeded",
        ),
        4096,
    ),
    "Azure": (_OPENAI, 4096),
    "vLLM, older": (_flat(_SPLIT), 4096),
    "vLLM, older, negative room": (_flat("max_tokens must be at least 1, got -186."), None),
    "vLLM, newer": (
        error(
            f"{_MAXIMUM} However, you requested 500 output tokens and your prompt contains at least 3597 "
            "input tokens, for a total of at least 4097 tokens. (parameter=input_tokens, value=3597)",
            code=400,
        ),
        4096,
    ),
    "vLLM, passed": (
        error(
            "You passed 8500 input tokens and requested 500 output tokens. "
            "However, the model's context length is only 4096 tokens."
        ),
        4096,
    ),
    "vLLM, too large": (
        error(
            "'max_tokens' or 'max_completion_tokens' is too large: 500. "
            f"{_MAXIMUM[:-1]} and your request has 8500 input tokens"
        ),
        4096,
    ),
    "llama.cpp": (
        error(
            "request (8500 tokens) exceeds the available context size (4096 tokens), try increasing it",
            type="exceed_context_size_error",
            n_ctx=4096,
        ),
        4096,
    ),
    "llama.cpp, in the stream": (
        sse(b'error: {"code":400,"message":"the request exceeds the available context size."}\n\n', "[DONE]"),
        None,
    ),
    "Ollama, silent": (Reply(text="Half an answer.", usage=Usage(input_tokens=2050)), 2050),
    "Ollama, no context shift": (
        error("the prompt is longer than the context length currently available to the model"),
        None,
    ),
    "Ollama, question cut out": (error("no user query found in messages", 500), None),
    "Anthropic": (Raw({"type": "error", "error": {"message": _TOO_LONG}, "request_id": "r"}, 400), 4096),
    "Anthropic, compatible": (error(_TOO_LONG, code="invalid_request_error"), 4096),
    "Gemini": (_gemini(dict), 4096),
    "Gemini, in a list": (_gemini(lambda body: [body]), 4096),
    "DeepSeek": (error(_SPLIT, code="invalid_request_error"), 4096),
    "DashScope": (
        error(
            "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 4096]",
            code="invalid_parameter_error",
        ),
        4096,
    ),
    "SGLang": (
        sse({"error": {"message": _SGLANG}}),
        4096,
    ),
    "LM Studio, GGUF": (sse(), None),
    "LM Studio, MLX": (sse({"error": {"message": "Context size has been exceeded"}}), None),
}
