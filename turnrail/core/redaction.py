"""Masking secrets and personal data: by key, by pattern, and for traces by length."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from ahocorasick_rs import AhoCorasick, MatchKind

from turnrail.core import calls, evidence, states, verdict
from turnrail.core.sensitive import (
    PERSONAL,
    Find,
    find,
    fits,
    follows_paging_label,
    handles,
    is_card,
    is_paging_key,
    key_kind,
    order_numbers,
)

TRACE_CHARS = 1_200
MAX_DEPTH = 200

# No digit, bracket, quote or markup: it is no citation and no value, and needs escaping nowhere.
PLACEHOLDER = re.compile(r"\(redacted-[a-z]{1,12}-[a-z]{1,8}\)")

_MAX_PASSES = 8
_SHORTEST, _LONGEST = 6, 2_048
_DUMMY = re.compile(
    r"ollama|empty|none|null|true|false|dummy|test|unused|not[-_]needed|no-key|lm-studio|sk-no-key-required"
    r"|anything|placeholder|changeme|(your-)?api-key|string|required|optional|unknown|(sk-)?[*x.•\- ]+",
    re.IGNORECASE,
)
# Masking one of these everywhere would leave a recording that does not load.
_OWN_WORDS = frozenset({"assistant", "answer", "prompt", "object", "integer", "number", "boolean"}).union(
    *(states.Actor, states.State, states.Trigger, states.Outcome, states.SpanName),
    *(calls.Effect, calls.Risk, calls.Trust, calls.CallStatus, calls.Permission, calls.Choice),
    *(evidence.FactKind, evidence.EvidenceKind, verdict.IssueCode, verdict.Severity),
)
_SCHEMA_MAPS = frozenset({"properties", "patternProperties", "$defs", "definitions"})
_SCHEMA_MARKS = frozenset({"type", "$ref", "anyOf", "oneOf", "allOf", "enum"})
_SCHEMA_VALUES = frozenset({"default", "const", "examples"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")

_Leaf = Callable[[Any, str, str | None], Any]


def real_secrets(values: Iterable[str | None]) -> tuple[str, ...]:
    """The values worth masking. A dummy key such as `ollama` would mask an ordinary word."""
    stripped = (value.strip() for value in values if value)
    return tuple(dict.fromkeys(v for v in stripped if len(v) >= 4 and not (_is_dummy(v) or _is_plain(v))))


def _is_plain(value: str) -> bool:
    """A short word or number cannot be told from the same word or number in ordinary text."""
    return len(value) < 12 and (value.isdigit() or (value.isalpha() and value.islower()))


def _is_dummy(value: str) -> bool:
    return value in _OWN_WORDS or bool(_DUMMY.fullmatch(value))


def capped(value: Any) -> Any:
    """JSON with no string over `TRACE_CHARS`. Cap after masking, or half a secret survives."""
    if isinstance(value, str) and len(value) > TRACE_CHARS:
        mark = f" …[{len(value):,} characters]… "
        tail = TRACE_CHARS // 3
        return value[: TRACE_CHARS - tail - len(mark)] + mark + value[-tail:]
    if isinstance(value, dict):
        return {capped(key): capped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [capped(item) for item in value]
    return value


class Redactor:
    """Gives each value one placeholder, such as `(redacted-email-a)`. Masking twice changes nothing.

    It remembers what it has seen, so use one for each turn, report or bundle. `personal=False` keeps
    e-mail addresses, phone and card numbers and home folders. A masked JSON number becomes 0.

    `for_model=True` keeps what is no secret and what a next call may need: paging tokens, long ids and
    stack frames.
    """

    def __init__(self, secrets: Iterable[str] = (), *, for_model: bool = False) -> None:
        self._for_model = for_model
        self._configured = frozenset(real_secrets(secrets))
        self._known: dict[str, tuple[str, str]] = {}  # a spelling -> its value and kind
        self._search: AhoCorasick | None = None
        self._order_numbers: set[str] = set()
        self._handles: set[str] = set()
        self._placeholders: dict[str, str] = {}
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()
        for secret in self._configured:
            self._know(secret, "secret")

    def text(self, text: str, *, personal: bool = True) -> str:
        masked: str = self.value(text, personal=personal)
        return masked

    def value(self, value: Any, *, personal: bool = True) -> Any:
        """A masked copy of a JSON value. What one part gives away is masked in every other part."""
        self.learn(value)
        return self._masked(value, personal)

    def learn(self, value: Any) -> None:
        """Note what `value` gives away, so that it is masked in whatever comes later."""
        seen: set[str] = set()

        def note(leaf: Any, key: str, kind: str | None) -> Any:
            text = str(leaf)
            if kind and self._holds(key, kind, text) and (isinstance(leaf, str) or kind != "secret"):
                self._remember(text, kind)
            if len(text) < 25 and text[:1].isdigit():
                self._order_numbers.update(order_numbers(f"{key[-20:]}={text}"))
            if self._for_model:
                self._handles.update(handles(f"{key[-40:]}={text}"))
            if isinstance(leaf, str) and text not in seen:
                seen.add(text)
                self._learn_text(text)
                if "\\u" in text:
                    self._learn_text(_UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text))
                _walk(_embedded(text), note)
            return leaf

        _walk(value, note)

    def _holds(self, key: str, kind: str, value: str) -> bool:
        """Whether a value is what the name of its key suggests."""
        return fits(kind, value) and not (self._for_model and is_paging_key(key))

    def _learn_text(self, text: str) -> None:
        self._taken.update(PLACEHOLDER.findall(text))
        self._order_numbers.update(order_numbers(text))
        for personal in (False, True):
            for found in find(text, personal=personal, context_only=True):
                if not self._is_kept(text, found):
                    self._remember(_unescaped(text[found.start : found.end]), found.kind)

    def _remember(self, value: str, kind: str) -> None:
        value = without_scheme(value)
        if not _SHORTEST <= len(value) <= _LONGEST or _is_dummy(value) or PLACEHOLDER.search(value):
            return
        # `"authorization": "approved"` is masked where it stands, but the word is not hunted down.
        if value.isalpha() and len(value) < 16 and (kind != "password" or key_kind(value)):
            return
        self._know(value, kind)

    def _know(self, value: str, kind: str) -> None:
        if value in self._known or _SURROGATE.search(value):
            return
        escaped = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1]}
        twice = {json.dumps(spelling)[1:-1] for spelling in escaped}
        for spelling in (value, *escaped, *twice, quote(value, safe=""), quote_plus(value)):
            self._known.setdefault(spelling, (value, kind))
        self._search = None

    def _masked(self, value: Any, personal: bool) -> Any:
        done: dict[str, str] = {}

        def mask(leaf: Any, key: str, kind: str | None) -> Any:
            text = str(leaf)
            if kind and not (self._holds(key, kind, text) and (personal or kind not in PERSONAL)):
                kind = None
            if not isinstance(leaf, str):
                is_personal = personal and is_card(text) and text not in self._order_numbers
                return 0 if is_personal or kind not in (None, "secret") else leaf
            if kind and text and not PLACEHOLDER.fullmatch(text):
                return self._placeholder(text, kind)
            if text not in done:
                done[text] = self._mask_text(text, personal)
            return done[text]

        return _walk(value, mask)

    def _mask_text(self, original: str, personal: bool) -> str:
        text = original
        # A placeholder can uncover a neighbour, so go on until nothing is left to find.
        for _ in range(_MAX_PASSES):
            finds = self._finds(text, personal=False) or (personal and self._finds(text, personal=True))
            if not finds:
                break
            text = "".join(self._pieces(text, finds))
        else:
            text = self._placeholder(original, "text")
        if text != original and (data := _embedded(original)) is not None and _embedded(text) is None:
            return json.dumps(self._masked(data, personal), ensure_ascii=False)
        return text

    def _finds(self, text: str, *, personal: bool) -> list[Find]:
        hidden = PLACEHOLDER.sub(lambda match: "\ue000" * len(match[0]), text)
        matched = (found for found in find(hidden, personal=personal) if not self._is_kept(text, found))
        finds = (*self._known_in(hidden, personal), *matched)
        return [found for found in finds if hidden[found.start : found.end].strip("\ue000")]

    def _is_kept(self, text: str, found: Find) -> bool:
        """Whether something that a pattern matched stays readable all the same."""
        if found.by_context:
            return self._for_model and follows_paging_label(text, found.start)
        if found.kind == "stack":
            return self._for_model
        harmless = self._handles if found.kind == "encoded" else self._order_numbers
        return text[found.start : found.end] in harmless

    def _known_in(self, text: str, personal: bool) -> Iterator[Find]:
        if not self._known:
            return
        self._search = self._search or AhoCorasick(list(self._known), matchkind=MatchKind.LeftmostLongest)
        for _, start, end in self._search.find_matches_as_indexes(_SURROGATE.sub("?", text)):
            value, kind = self._known.get(text[start:end], ("", ""))
            is_short = len(value) < 12 and value not in self._configured
            if kind and (kind in PERSONAL) == personal and not (is_short and _inside_word(text, start, end)):
                yield Find(start, end, kind, by_context=True)

    def _pieces(self, text: str, finds: list[Find]) -> Iterator[str]:
        position = 0
        for start, end, kind, _ in _merged(finds):
            value = text[start:end]
            is_json_number = value.isdigit() and text[max(0, start - 3) : start].rstrip().endswith(
                ('":', "':")
            )
            yield text[position:start]
            yield "0" if is_json_number else self._placeholder(_unescaped(value), kind)
            position = end
        yield text[position:]

    def _placeholder(self, value: str, kind: str) -> str:
        value, kind = self._known.get(value, (without_scheme(value), kind))
        if kind in PERSONAL:
            value = re.sub(r"[ ().-]", "", value) if kind != "email" else value.lower()
        while value not in self._placeholders:
            self._counts[kind] += 1
            placeholder = f"(redacted-{kind}-{_letters(self._counts[kind])})"
            if placeholder not in self._taken:
                self._placeholders[value] = placeholder
        return self._placeholders[value]


def _walk(value: Any, leaf: _Leaf, key: str = "", kind: str | None = None, depth: int = 0) -> Any:
    """Rebuild JSON, passing each string, integer and odd key to `leaf` with what its key says of it."""
    if isinstance(value, str | int) and not isinstance(value, bool):
        return leaf(value, key, kind)
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > MAX_DEPTH:
        return "(redacted-deep-a)"
    if not isinstance(value, dict):
        return [_walk(item, leaf, key, kind, depth + 1) for item in value]
    walked = {}
    for name, item in value.items():
        is_name = not isinstance(name, str) or (len(name) < 20 and name.replace("_", "").isalpha())
        # Headers, variables and facts come as pairs of a name and a value.
        label = str(name) if name != "value" else str(value.get("name") or value.get("key"))
        inner = _kind_of(label, item, key, kind)
        walked[name if is_name else leaf(name, "", None)] = _walk(item, leaf, label, inner, depth + 1)
    return walked


def _kind_of(name: str, item: Any, parent_key: str, kind: str | None) -> str | None:
    """What the item holds. The schema of a sensitive property is no secret, though its default is."""
    if kind and kind.startswith("schema "):
        return kind.removeprefix("schema ") if name in _SCHEMA_VALUES else None
    kind = key_kind(name) or kind
    is_schema = parent_key in _SCHEMA_MAPS and isinstance(item, dict) and _SCHEMA_MARKS & item.keys()
    return f"schema {kind}" if kind and is_schema else kind


def _embedded(text: str) -> Any:
    """The object or array that `text` spells, or None."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _unescaped(value: str) -> str:
    if "\\" not in value:
        return value
    decoded = _embedded(f'["{value}"]')
    return str(decoded[0]) if decoded else value


def without_scheme(value: str) -> str:
    """The credential in an Authorization header."""
    return value.removeprefix("Bearer ").removeprefix("Basic ")


def _inside_word(text: str, start: int, end: int) -> bool:
    before, after = _UNICODE_ESCAPE.sub(" ", text[max(0, start - 6) : start]), text[end : end + 2]
    return bool(re.search(r"(?a)(?<!\\)\w\Z|\d\.\Z", before) or re.match(r"(?a)\w|\.\d", after))


def _merged(finds: list[Find]) -> list[Find]:
    merged: list[Find] = []
    for found in sorted(finds, key=lambda found: (found.start, -found.end)):
        if not merged or found.start >= merged[-1].end:
            merged.append(found)
        elif found.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=found.end)
    return merged


def _letters(number: int) -> str:
    """a, b, … z, aa, as a spreadsheet names its columns."""
    rest, letter = divmod(number - 1, 26)
    return (_letters(rest) if rest else "") + chr(ord("a") + letter)
