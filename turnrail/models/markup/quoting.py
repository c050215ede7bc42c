"""Whether a place in a reply is inside code or a quotation, where markup is only text."""

import re

_TOKEN = (
    r"(?P<fence>(?<=\n)[ \t]*(?:[-*] |\d{1,3}\. )?(?:`{3,}+(?![^`\n]*`)|~{3,}))|(?P<block>(?<=\n)[ \t]*>)"
    r"|(?P<paragraph>\n[ \t\r]*(?=\n))|(?P<line>\n)|\\[\"`]|(?P<ticks>`+)|(?P<mark>[\"“”「」『』«»‘’'])"
)
_PAIRS = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」", "『": "』", "«": "»"}


def _in_word(character: str) -> bool:
    return character.isalnum() and character < "\u2e80"


class Quoting:
    """Follows a reply's prose. It compiles and reads nothing until asked, and reads nothing twice."""

    def __init__(self) -> None:
        self._read = 0
        self._last = "\n"
        self._fence = ""
        self._closer = ""
        self._in_block = False

    def covers(self, prose: list[str]) -> bool:
        """Whether what comes after `prose`, a list that only grows, is quoted."""
        text = self._last + "".join(prose[self._read :])
        self._read, self._last = len(prose), text[-1]
        for token in re.compile(_TOKEN).finditer(text, 1):
            self._take(token)
        return bool(self._fence or self._closer or self._in_block)

    def _take(self, token: re.Match[str]) -> None:
        kind, text = token.lastgroup, token[0]
        if kind == "fence":
            marks = text.lstrip(" \t-*.0123456789")
            if not self._fence:
                self._fence, self._closer = marks, ""
            elif marks.startswith(self._fence):
                self._fence = ""
        elif self._fence:
            return
        elif kind == "block":
            self._in_block = True
        elif kind == "paragraph":
            self._closer, self._in_block = "", False
        elif kind == "line":
            self._in_block = False
            if self._closer == "'":
                self._closer = ""
        elif kind is not None:
            before, after = token.string[token.start() - 1], token.string[token.end() : token.end() + 1]
            self._take_mark(text, before, after)

    def _take_mark(self, mark: str, before: str, after: str) -> None:
        if mark == self._closer:
            if not (mark in "'’" and _in_word(before) and _in_word(after)):
                self._closer = ""
        # After a letter or digit, a straight mark is an apostrophe or means inches.
        elif not self._closer and not (mark in "\"'" and _in_word(before)):
            self._closer = mark if mark[0] == "`" else _PAIRS.get(mark, "")
