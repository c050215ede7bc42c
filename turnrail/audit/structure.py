"""The form of an answer: is there one, and is it whole?"""

import re
from typing import Any

import orjson

from turnrail.core.verdict import Issue, IssueCode, Severity

_REASONING = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)
_MARKUP = re.compile(r"</?[A-Za-z_|][^<>]{0,80}>|\[\d{1,3}\]|```\w*|[\s*_#>`~|.,:;。…-]")
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})(.*)$", re.MULTILINE)
# A bracket alone opens a citation or a link more often than it opens JSON.
_OPENS_JSON = re.compile(r'\{\s*(?:"|\Z)|\[\s*(?:\{|"[^"\n]*"\s*,|\Z)')
_SHOWN = 80


def read_json(answer: str) -> Any:
    """The value of an answer that is JSON, bare or in one code fence. Raises `ValueError`."""
    text = answer.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text[:-3].partition("\n")[2]
    return orjson.loads(text)


def structural_issue(answer: str, output: dict[str, Any] | None) -> Issue | None:
    # Reasoning is no content. Any that is left in an answer is committed with it, so it is checked with it.
    if not _has_content(_REASONING.sub("", answer)):
        return Issue(code=IssueCode.EMPTY_ANSWER, severity=Severity.MAJOR, message="The answer is empty.")
    if output is not None:
        return _output_issue(answer, output)
    return _fence_issue(answer) or _json_issue(answer)


def _has_content(answer: str) -> bool:
    position = 0
    while markup := _MARKUP.match(answer, position):
        position = markup.end()
    return position < len(answer)


def _incomplete(message: str, span: str) -> Issue:
    return Issue(code=IssueCode.STRUCTURALLY_INCOMPLETE, severity=Severity.MAJOR, message=message, span=span)


def _fence_issue(answer: str) -> Issue | None:
    opened = None
    for fence in _FENCE.finditer(answer):
        mark, rest = fence[1], fence[2].strip()
        if opened is None:
            opened = None if mark in rest else fence
        elif mark.startswith(opened[1]) and not rest:
            opened = None
    # Models often close a block at the end of its last line.
    if opened is None or opened[1] in answer[opened.end() :]:
        return None
    return _incomplete("A code fence is never closed.", answer[opened.start() :][:_SHOWN])


def _json_issue(answer: str) -> Issue | None:
    text = answer[:-3].partition("\n")[2].strip() if _is_one_json_block(answer) else answer
    if not _OPENS_JSON.match(text):
        return None
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if error.pos and _parses(text[: error.pos]):
            return None  # Whole JSON, and then prose or more JSON.
        return _incomplete(
            f"The JSON is broken: {error.msg}.", text[max(0, error.pos - _SHOWN) : error.pos + 1]
        )
    return None


def _is_one_json_block(answer: str) -> bool:
    return answer.startswith("```json\n") and answer.endswith("```") and answer.count("```") == 2


def _parses(text: str) -> bool:
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


def _output_issue(answer: str, schema: dict[str, Any]) -> Issue | None:
    import jsonschema_rs

    try:
        value = read_json(answer)
    except ValueError as error:
        return _incomplete(f"The answer is not JSON: {error}.", answer[:_SHOWN])
    for problem in jsonschema_rs.validator_for(schema, validate_formats=False).iter_errors(value):
        path = "/".join(map(str, problem.instance_path))
        return _incomplete(
            f"The answer does not fit the output schema at /{path}: {problem.message}", f"/{path}"
        )
    return None
