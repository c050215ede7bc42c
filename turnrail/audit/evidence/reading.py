"""Reads prose, JSON and declared facts into an index of sources."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from turnrail.audit.evidence.sources import Entry, Field, Name, Place, Sources, instant
from turnrail.audit.language.text import Text, key_words
from turnrail.audit.values.units import CENT, MONEY, PERCENT, UNITS, Unit, unit_named
from turnrail.audit.values.value import Value, identifier, kind_of, number
from turnrail.core.calls import Envelope
from turnrail.core.evidence import Evidence, Fact, FactKind

MAX_DEPTH = 64
"""JSON nested deeper than this is read as plain text."""

_NAMING_KEYS = frozenset(
    {"id", "name", "title", "sku", "code", "label", "number", "key", "名称", "编号", "订单号"}
)
_LONGEST_NAME = 80
_TIMESTAMPS = (1e9, 4e9)
_DIGITS = re.compile(r"\d+")


def data_of(evidence: Evidence) -> Any:
    """The JSON object or list behind a piece of evidence, if there is one."""
    if "audit.data" not in evidence.memo:
        data = evidence.data
        if not isinstance(data, dict | list | int | float):
            data = _parsed(data if isinstance(data, str) else evidence.text)
        evidence.memo["audit.data"] = data
    return evidence.memo["audit.data"]


def _parsed(text: str) -> Any:
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def text_of(evidence: Evidence) -> Text:
    if "audit.text" not in evidence.memo:
        data = data_of(evidence)
        body = evidence.text if data is None else " . ".join(_wording(data))
        facts = (
            " ".join(_wording({fact.name: [fact.value, fact.subject]}))
            for fact in evidence.facts
            if data is not None or not body
        )
        evidence.memo["audit.text"] = Text("\n".join([body, evidence.location, evidence.source, *facts]))
    text: Text = evidence.memo["audit.text"]
    return text


def _wording(data: Any) -> Iterable[str]:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from (f"{key} {' '.join(key_words(str(key)))}" for key in item)
            pending += item.values()
        elif isinstance(item, list | tuple):
            pending += item
        elif item is not None:
            yield str(item)


def read_evidence(evidence: Sequence[Evidence], envelopes: Sequence[Envelope] = ()) -> Sources:
    sources = Sources()
    calls = [envelope for envelope in envelopes if envelope.args]
    for item in evidence:
        data, first = data_of(item), len(sources.entries)
        if data is not None:
            _JsonReader(sources).root(_with_arguments(data, item, calls), item.source)
        elif item.text:
            _read_prose(sources, item)
        # A fact that repeats a field belongs to that field's record, or it would vouch for any other.
        homes: dict[tuple[str, str], list[Place]] = defaultdict(list)
        for entry in sources.entries[first:] if item.facts else ():
            if entry.field:
                homes[entry.field.key, str(entry.field.content)].append(entry.place)
        for fact in item.facts:
            for home in homes.get((fact.name, str(fact.value))) or [{}]:
                read_fact(sources, fact, home)
    return sources


def _with_arguments(data: Any, evidence: Evidence, calls: list[Envelope]) -> Any:
    """A result is about what its call asked for, even if it does not repeat the id."""
    for call in calls:
        if call.tool == evidence.source and call.result == data:
            calls.remove(call)
            names = {key: value for key, value in call.args.items() if isinstance(value, str)}
            return names | (data if isinstance(data, dict) else {call.tool: data})
    return data


def _read_prose(sources: Sources, evidence: Evidence) -> None:
    """A sentence or a row that holds one identifier of its shape is a record of that name."""
    text = text_of(evidence)
    entries = sources.add_text(text, {})
    if not any(entry.value.key for entry in entries):
        return
    starts = [start for start, _ in text.sentences]
    rows = defaultdict(list)
    for entry in entries:
        rows[bisect_right(starts, entry.value.start)].append(entry)
    for row in rows.values():
        codes = [entry.value for entry in row if entry.value.key and not entry.value.key.isdecimal()]
        if len(codes) == 1:
            shape = "prose/" + re.sub("[a-z]", "a", _DIGITS.sub("0", codes[0].key))
            place: Place = {shape: codes[0].key}
            sources.names.append(Name(text.raw[codes[0].start : codes[0].end], shape, place))
            for entry in row:
                entry.place = place


def fact_unit(fact: Fact) -> Unit | None:
    by_kind = {FactKind.MONEY: MONEY, FactKind.PERCENT: PERCENT}.get(fact.kind or FactKind.TEXT)
    return UNITS.get((fact.unit or "").lower()) or unit_named(fact.name) or by_kind


def read_fact(sources: Sources, fact: Fact, home: Place | None = None) -> None:
    place: Place = home or ({"facts": fact.subject} if fact.subject else {})
    field = Field(f"facts/{fact.name}", fact.name, fact.value, {}, place)
    if fact.subject and not home:
        sources.names.append(Name(fact.subject, "facts", place))
        sources.add_text(Text(fact.subject), place, field._replace(path="facts", content=fact.subject))
    for amount in (fact.value, fact.minimum, fact.maximum):
        if isinstance(amount, str):
            sources.add_text(Text(amount), place, field)
        elif amount is not None and math.isfinite(amount):
            sources.entries.append(Entry(_json_number(amount, fact_unit(fact)), place, field))


def read_plain(texts: Iterable[str], values: Iterable[Any] = ()) -> Sources:
    """Sources with no records in them: what the user said, instructions, arguments."""
    sources = Sources()
    for text in texts:
        if text:
            sources.add_text(Text(text), {})
    for value in values:
        _JsonReader(sources).root(value, "")
    return sources


def _json_number(amount: float, unit: Unit | None) -> Value:
    if isinstance(amount, int) and abs(amount) >= 10**15:
        return identifier(str(amount))
    value = number(amount, unit, step=1.0 if isinstance(amount, int) else 0.01)
    if isinstance(amount, int) and amount >= 1_000_000 and unit is None:
        value.otherwise = ((identifier(str(amount)),),)
        seconds = amount / 1000 if amount > 1e12 else amount
        if _TIMESTAMPS[0] < seconds < _TIMESTAMPS[1]:
            value.otherwise += (instant(seconds),)
    return value


class _JsonReader:
    """Walks a JSON value, noting each field with the records that it lies in and what those are called."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def root(self, data: Any, source: str) -> None:
        # Results that begin alike are records of one collection, whichever call returned them.
        records = data if isinstance(data, list) else [data]
        first = records[0] if records else None
        path = str(next(iter(first), "")) if isinstance(first, dict) and not _is_mapping(first) else source
        self._read(Field(path, source if path == source else "", records, {}, {}), 0)

    def _read(self, field: Field, depth: int) -> None:
        content = field.content
        if isinstance(content, dict | list | tuple) and depth > MAX_DEPTH:
            self._sources.add_text(Text(" . ".join(_wording(content))), field.place)
        elif isinstance(content, dict):
            self._object(field, content, depth)
        elif isinstance(content, list | tuple):
            self._sources.collections.append((field, list(content)))
            for item in content:
                is_record = isinstance(item, dict | list) and (depth or len(content) > 1 or _is_named(item))
                place = field.place | {field.path: id(item)} if is_record else field.place
                self._read(Field(field.path, field.key, item, field.owner, place), depth + 1)
        else:
            self._scalar(field)

    def _object(self, field: Field, content: dict[Any, Any], depth: int) -> None:
        if _is_mapping(content):
            path = f"{field.path}/*"
            self._sources.collections.append((field._replace(path=path), list(content.values())))
            for key, item in content.items():
                place = field.place | {path: key}
                self._sources.names.append(Name(str(key), path, place))
                self._sources.add_text(Text(str(key)), place, Field(path, field.key, key, content, place))
                self._read(Field(f"{path}/", field.key, item, content, place), depth + 1)
            return
        for index, (key, item) in enumerate(content.items()):
            child = Field(f"{field.path}/{key}", str(key), item, content, field.place)
            if field.place and _names_record(child.key, item, first=not index):
                self._sources.names.append(Name(str(item), child.path, field.place))
            if digits := _DIGITS.findall(child.key):  # As in `price_per_1000`.
                self._sources.add_text(Text(" ".join(digits)), {})
            self._read(child, depth + 1)

    def _scalar(self, field: Field) -> None:
        content = field.content
        self._sources.fields.append(field)
        if isinstance(content, str):
            entries = self._sources.add_text(Text(content), field.place, field)
            if len(entries) == 1 and (value := entries[0].value).numeric and value.unit is None:
                whole = value.end - value.start == len(content)
                value.unit = unit_named(field.key) if whole else None
                value.kind = kind_of(value.unit)
        elif isinstance(content, int | float) and not isinstance(content, bool):
            if isinstance(content, float) and not math.isfinite(content):
                return
            value = _json_number(content, unit_named(field.key))
            if isinstance(content, int) and value.unit is None and "currency" in field.owner:
                value.otherwise += ((number(content, CENT),),)  # Payment APIs count in minor units.
            self._sources.entries.append(Entry(value, field.place, field))


def _is_named(item: Any) -> bool:
    """Whether a whole result is one record, and not just a wrapper around some."""
    members = enumerate(item.items()) if isinstance(item, dict) else ()
    return any(_names_record(str(key), content, first=not index) for index, (key, content) in members)


def _names_record(key: str, content: Any, *, first: bool) -> bool:
    if not isinstance(content, str | int) or isinstance(content, bool):
        return False
    label, words = str(content), key_words(key)
    if not 2 <= len(label) <= _LONGEST_NAME:
        return False
    if words and words[-1] in _NAMING_KEYS:
        return not label.isdecimal() or len(label) >= 3
    return first and isinstance(content, str) and not label.islower() and not label[0].isdecimal()


def _is_mapping(content: dict[Any, Any]) -> bool:
    """Whether the keys are data, such as ids or weekdays, each with a value of the same form."""
    if len(content) < 2 or any(
        str(key).replace("_", "").isalpha() and str(key)[0].islower() for key in content
    ):
        return False
    forms = {_form(item) for item in content.values()}
    return len(forms) == 1 and None not in forms


def _form(item: Any) -> object:
    if isinstance(item, dict):
        return next(iter(item), None)
    if isinstance(item, str):
        return _DIGITS.sub("0", item) if _DIGITS.search(item) else None
    return "number" if isinstance(item, int | float) and not isinstance(item, bool) else None
