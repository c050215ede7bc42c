"""Splits streamed text into the answer, inline reasoning and written calls."""

import re
from collections.abc import Sequence

from turnrail.core.calls import ToolSpec
from turnrail.core.messages import Listener
from turnrail.models.markup.literals import Malformed, skip_space
from turnrail.models.markup.quoting import Quoting
from turnrail.models.markup.syntaxes import SYNTAXES, Written, read_calls

_THOUGHTS = {"<think>": "</think>", "<|channel>thought": "<channel|>"}
_MARKS = (*SYNTAXES, *_THOUGHTS, *_THOUGHTS.values())
_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_STARTS = frozenset(mark[:end] for mark in _MARKS for end in range(1, len(mark)))
_LONGEST = max(map(len, _MARKS))
CALL_OPENER = re.compile("|".join(map(re.escape, SYNTAXES)))

_BARE_CALL = re.compile(r'\[?\s*\{\s*"(?:name|type|arguments|parameters)"|\[\s*[\w.]+\(')
_BARE_START = re.compile(r'\[?\s*(?:\{\s*(?:"\w*)?)?|\[\s*[\w.]+')
_BARE_NAME = re.compile(r'\[?\s*\{\s*"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"|\[\s*([\w.]+)\(')
_BARE_START_CHARS = 160
# Slow to compile and seldom needed, so it is left to the cache of `re`.
_SENTENCE = r"\s*(?:[\w-]+[,.;]?\s+\w|[.,;:!?)\u3000-\u9fff\uff00-\uffef])"


def _is_mentioned(text: str, opener: re.Match[str]) -> bool:
    """A sentence goes on after the tag and nothing closes it, so the reply only talks about it."""
    closed = any(closer in text[opener.end() :] for closer in SYNTAXES[opener[0]].closers)
    return not closed and bool(re.compile(_SENTENCE).match(text, opener.end()))


class Scanner:
    """Feed it a reply's text in pieces of any size; the result is the same.

    Prose goes to the listener at once, less a tail that may be the start of a mark. From the first call on,
    text is held until the reply is whole. With `structured`, a reply that opens as JSON is the answer.
    """

    def __init__(
        self, tools: Sequence[ToolSpec], listener: Listener | None, structured: bool = False
    ) -> None:
        self.prose: list[str] = []
        self.thoughts: list[str] = []
        self.calls: list[Written] = []
        self.broken: str | None = None
        self._tools = tools
        self._listener = listener
        self._structured = structured
        self._quoting: Quoting | None = None
        self._tail = ""  # may be the start of a mark
        self._held: list[str] | None = None  # all text since a call began
        self._closer = ""  # ends the thought that is open
        self._thought_from = 0  # where in `thoughts` that thought began
        self._opening = True  # the answer has not begun
        self._literal = False  # from here on, marks are only text
        self._told = self._told_thoughts = 0  # the pieces that the listener has had

    def feed(self, piece: str) -> None:
        if self._held is not None:
            self._held.append(piece)
        elif self._literal or not (
            self._tail or self._closer or self._opening or "<" in piece or "[" in piece
        ):
            self.prose.append(piece)
            self._told += 1
            if self._listener:
                self._listener("draft", piece)
        else:
            self._scan(self._tail + piece, final=False)

    def finish(self) -> None:
        self._scan("".join(self._held or [self._tail]), final=True)
        # A model that calls a tool inside a thought it never closes did mean to call, so it is asked again.
        if self._closer and CALL_OPENER.search(thought := "".join(self.thoughts[self._thought_from :])):
            self.broken = thought
        if self.broken is not None:
            self.calls = []

    def _scan(self, text: str, final: bool) -> None:
        self._tail, self._held = "", None
        at = 0
        while at < len(text):
            if self._closer:
                at = self._think(text, at, final)
            elif self._opening:
                at = self._open(text, at, final)
            else:
                at = self._read(text, at, final)
        self._tell()

    def _tell(self) -> None:
        if self._listener:
            if thought := "".join(self.thoughts[self._told_thoughts :]):
                self._listener("reasoning", thought)
            if draft := "".join(self.prose[self._told :]):
                self._listener("draft", draft)
        self._told, self._told_thoughts = len(self.prose), len(self.thoughts)

    def _think(self, text: str, at: int, final: bool) -> int:
        end = text.find(self._closer, at)
        if end < 0:
            return self._keep_tail(self.thoughts, text, at, final)
        self.thoughts.append(text[at:end])
        end, self._closer = end + len(self._closer), ""
        return end

    def _open(self, text: str, start: int, final: bool) -> int:
        """The start of the answer, which is the only place for a call with no tag."""
        at = skip_space(text, start)
        # Space before plain text stays, because the reply may continue one that was cut off.
        start = at if self.thoughts else start
        if at - start > _BARE_START_CHARS:
            self._opening = False
            return start
        head = text[at : at + _BARE_START_CHARS]
        undecided = self._tools and len(head) < _BARE_START_CHARS and _BARE_START.fullmatch(head)
        if not head or (not final and (head in _STARTS or undecided)):
            self._tail = text[start:]
            return len(text)
        if _MARK.match(head):
            return self._read(text, at, final)
        if self._structured and head[0] in "{[":
            self._literal = True
        elif self._tools and _BARE_CALL.match(head):
            if not final:
                self._held = [text[start:]]
                return len(text)
            if self._bare_call(text[at:]):
                return len(text)
        self._opening = False
        return start

    def _bare_call(self, text: str) -> bool:
        """With no tag to go by, it must be the whole reply, give arguments, and name only tools on offer."""
        specs = {spec.name: spec for spec in self._tools}
        try:
            calls, end = read_calls(text, 0, "", specs)
        except Malformed:
            named = _BARE_NAME.match(text)
            if named and (named[1] or named[2]) in specs:
                self.broken = text
            return self.broken is not None
        has_arguments = '"arguments"' in text or '"parameters"' in text or _BARE_NAME.match(text)
        if text[end:].strip() or not has_arguments or any(name not in specs for name, _ in calls):
            return False
        self.calls += calls
        return True

    def _read(self, text: str, at: int, final: bool) -> int:
        found = None if self._literal else _MARK.search(text, at)
        if not found:
            return self._keep_tail(self.prose, text, at, final or self._literal)
        mark = found[0]
        self.prose.append(text[at : found.start()])
        self._quoting = self._quoting or Quoting()
        if self._quoting.covers(self.prose):
            self.prose.append(mark)
        elif mark in _THOUGHTS:
            self._closer, self._thought_from = _THOUGHTS[mark], len(self.thoughts)
        elif mark not in SYNTAXES:
            self._was_thought()
        elif final:
            return self._call(text, found)
        else:
            self._held = [text[found.start() :]]
            return len(text)
        return found.end()

    def _call(self, text: str, opener: re.Match[str]) -> int:
        try:
            calls, end = read_calls(text, opener.end(), opener[0], {spec.name: spec for spec in self._tools})
        except Malformed:
            if not self.thoughts and (end := text.find("</think>", opener.end())) >= 0:
                self.thoughts.append(text[opener.start() : end])
                self._was_thought()
                return end + len("</think>")
            if not self._tools or _is_mentioned(text, opener):
                self._literal, self._opening = True, False
                return opener.start()
            self.broken = text[opener.start() :]
            return len(text)
        self.calls += calls
        return skip_space(text, end)

    def _was_thought(self) -> None:
        """A closer with no opener: the chat template opened the thought, so all so far was reasoning."""
        self.thoughts[:0] = self.prose
        self.prose, self.calls, self._quoting = [], [], None
        self._told, self._told_thoughts, self._opening = 0, len(self.thoughts), True

    def _keep_tail(self, into: list[str], text: str, at: int, final: bool) -> int:
        start = max(at, len(text) - _LONGEST)
        cut = max(text.rfind("<", start), text.rfind("[", start))
        if final or cut < 0 or text[cut:] not in _STARTS:
            cut = len(text)
        into.append(text[at:cut])
        self._tail = text[cut:]
        return len(text)
