"""A JSON field that is false or null, against an answer that asserts it by its English name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.sources import Field, Sources
from turnrail.audit.facts.records import Clause
from turnrail.audit.language.text import content_terms, is_negated, key_words, stem, words

_OFF = (False, "no", "false", "No", "False")
_SHORT_ANSWER = 80
"""In words."""
_AUXILIARIES = ("is", "has", "was", "can")
_UNASSERTED = re.compile(
    r"\b(?:if|whether|once|when|until|will|would|non|yet|soon|expected|before|be|being|out of|back)\b"
    r"|\b(?:(?<![\d%] )off|disabled)\b|\?"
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
        if phrase.isascii() and content_terms(phrase.replace(" ", "")) and _names(said, phrase):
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
    """Stems between spaces, so that `breakfast_included` is found in "breakfast is included"."""
    stems = (stem(word) for word in words(lowered.replace("-", "")) if word not in ("is", "are"))
    return f" {' '.join(stems)} "


def _names(said: str, phrase: str) -> bool:
    return _joined(phrase) in said or _joined(phrase.replace(" ", "")) in said


def asserted_switches(draft: Draft, clause: Clause, switches: Sequence[Switch]) -> Iterator[Field]:
    if not switches:
        return
    sentence = draft.text.lowered[slice(*clause.sentence)]
    if is_negated(sentence) or _UNASSERTED.search(sentence):
        return
    said = _joined(draft.text.lowered[slice(*clause.range)])
    for switch in switches:
        if _names(said, switch.phrase):
            meant = clause.subject.own(switch.fields)
            if meant and all(map(_is_off, meant)):
                yield meant[0]
