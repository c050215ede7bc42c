"""Statements about a JSON field by its name: a switch that is off, or a neighbour's number."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from turnrail.audit.draft import Draft
from turnrail.audit.records import Clause
from turnrail.audit.sources import Entry, Field, Sources
from turnrail.audit.text import content_terms, is_negated, key_words, stem, words
from turnrail.audit.units import UNITS
from turnrail.audit.value import Value

_OFF = (False, "no", "false", "No", "False")
_SHORT_ANSWER = 80
_AUXILIARIES = ("is", "has", "was", "can")
_UNASSERTED = re.compile(
    r"\b(?:if|whether|once|when|until|will|would|non|yet|soon|expected|before|be|being|out of|back)\b|\?"
)
_LABEL = re.compile(
    r"(?:^|[,.;(|，。；`*-] ?|\b(?:the|your|its|a|an|and|with) )([a-z]+(?: [a-z]+)?"
    r"|[\u4e00-\u9fff]{2,8}?)[`*]*"
    r"(?: (?:is|was|are|were|of|comes to)|:|：| =|为|是|(?= ))[ *]*$",
    re.MULTILINE,
)


class Switch(NamedTuple):
    """A field that is false or null, and the words that would assert it."""

    phrase: str
    fields: list[Field]
    """Every record's field of that name."""


def switches_off(sources: Sources, draft: Draft) -> list[Switch]:
    """The fields that are false or null somewhere, and that the answer may be naming."""
    by_key = defaultdict(list)
    for field in sources.fields:
        by_key[field.key].append(field)
    off = [key for key, fields in by_key.items() if any(map(_is_off, fields))]
    if not off:
        return []
    # A word that opens several names, as in userActive and userBlocked, is no part of what they mean.
    openings = Counter(key_words(key)[:1] for key in by_key if len(key_words(key)) > 1)
    said = _joined(draft.text.lowered)
    switches = []
    for key in off:
        name = key_words(key)
        if len(name) > 1 and (openings[name[:1]] > 1 or name[0] in _AUXILIARIES):
            name = name[1:]
        phrase = " ".join(name)
        if content_terms(phrase.replace(" ", "")) and _names(said, phrase):
            # What the evidence's own prose or a longer name speaks of, an answer may speak of too.
            others = [text.lowered for text in sources.texts]
            others += (" ".join(key_words(other)) for other in by_key.keys() - off)
            if not any(_names(_joined(other), phrase) for other in others if name[0][:4] in other):
                switches.append(Switch(phrase, by_key[key]))
    # In a long answer, a name of one word turns up by chance; two such hardly do.
    vague = [switch for switch in switches if " " not in switch.phrase]
    if len(vague) == 1 and said.count(" ") > _SHORT_ANSWER:
        switches.remove(vague[0])
    return switches


def _is_off(field: Field) -> bool:
    if field.content is not None:
        return isinstance(field.content, bool | str) and field.content in _OFF
    # A null among switches is a switch that nobody has set. Elsewhere it is a blank, like a missing note.
    others = [
        content for content in islice(field.owner.values(), 64) if isinstance(content, str | int | float)
    ]
    return len(field.owner) > 2 and 2 * sum(isinstance(content, bool) for content in others) >= len(others)


def _joined(lowered: str) -> str:
    return f" {' '.join(map(stem, words(lowered.replace('-', ''))))} "


def _names(said: str, phrase: str) -> bool:
    return _joined(phrase) in said or _joined(phrase.replace(" ", "")) in said


def asserted_switches(draft: Draft, clause: Clause, switches: Sequence[Switch]) -> Iterator[Field]:
    sentence = draft.text.lowered[slice(*clause.sentence)]
    if is_negated(sentence) or _UNASSERTED.search(sentence):
        return
    said = _joined(draft.text.lowered[slice(*clause.range)])
    for switch in switches:
        if _names(said, switch.phrase):
            meant = clause.subject.own(switch.fields)
            if meant and all(map(_is_off, meant)):
                yield meant[0]


def mislabelled(draft: Draft, value: Value, entry: Entry) -> str | None:
    """The neighbouring field that the answer is at odds with, as when it calls the shipping "the tax"."""
    own = entry.field
    if own is None or own.key not in own.owner or (entry.text and len(entry.text.raw) > 40):
        return None
    currency = UNITS.get(str(own.owner.get("currency")).lower())
    if currency and value.unit and value.unit.currency and not value.unit.fits(currency):
        return f"currency: {own.owner['currency']}"
    found = _LABEL.search(draft.text.lowered, max(0, value.start - 48), value.start)
    label = content_terms(found[1]) if found else None
    if not label or label & _terms(own.key):
        return None
    for key, content in own.owner.items():
        if _alike(content, own.content) and label <= _terms(str(key)):
            return f"{key}: {content}"
    return None


def _terms(key: str) -> set[str]:
    return content_terms(" ".join(word for word in key_words(key) if word not in UNITS))


def _alike(first: object, second: object) -> bool:
    if isinstance(first, str) and isinstance(second, str):
        return re.sub(r"\d", "0", first) == re.sub(r"\d", "0", second)
    return all(isinstance(each, int | float) and not isinstance(each, bool) for each in (first, second))
