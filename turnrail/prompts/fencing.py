"""Keeping text as text: nothing in it may open a role or close its section."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

# Tags that chat templates and tool-call formats give a meaning to.
_CHAT_TAGS = (
    *("s", "bos", "eos", "SYS", "start_of_turn", "end_of_turn", "think"),
    *("tools", "tool_call", "tool_response", "execute_tool"),
    *("start_function_call", "end_function_call", "start_function_response", "end_function_response"),
)
_BARRED = r"[|｜][^\s<>]{1,60}>|\w{1,40}[|｜]>"  # <|im_start|>, <｜User｜>, <|turn>, <turn|>
_BRACKETED = r"/?(?-i:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\]"
_ENTITIES = {"<": "&lt;", "[": "&#91;"}


class Rendered(str):
    """What a template gave. Its inputs were escaped, so another template takes it as it is."""

    __slots__ = ()


class Fence:
    """Escapes the first character of each chat token and of each of `tags`, and changes nothing else."""

    def __init__(self, tags: Iterable[str]) -> None:
        own = "|".join(map(re.escape, sorted(tags))) or "(?!)"
        tag = rf"/?(?:{'|'.join(_CHAT_TAGS)})>|\s{{0,8}}/?\s{{0,8}}(?:{own})(?![\w-])"
        self._markup = re.compile(rf"<(?={_BARRED}|{tag})|\[(?={_BRACKETED})", re.IGNORECASE)

    def text(self, text: str) -> str:
        if "<" not in text and "[" not in text:
            return text
        return self._markup.sub(lambda found: _ENTITIES[found[0]], text)

    def value(self, value: Any) -> Any:
        """A plain JSON copy of `value`, with every string in it escaped."""
        if isinstance(value, str):
            return str(value) if isinstance(value, Rendered) else self.text(str(value))
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if value is None or isinstance(value, int | float) or not isinstance(value, Mapping):
            return value
        return {self.text(str(key)): self.value(item) for key, item in value.items()}


def tags_in(template: str) -> set[str]:
    """The tags that a template closes, which are the ones that its inputs must not."""
    return set(re.findall(r"</([A-Za-z][\w-]*)>", template))
