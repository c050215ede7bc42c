"""Which record each value of an answer is said of."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.sources import Entry, Field, Name, Place
from turnrail.audit.language.text import Range, Text, is_negated, places
from turnrail.audit.values.scanning import scan
from turnrail.audit.values.value import Value, identifier
from turnrail.core.evidence import FactKind

_JOINED = re.compile(
    r"[\s,，、*)]*(?:and|or|&|和|与|及)?\s*(?:the |your )?(?:[a-z]+ |[\u4e00-\u9fff]{2} ?)?[*#]*"
)
_IN_ORDER = re.compile("respectively|分别")
_ANOTHER = re.compile(
    r"\b(?:another|other|previous|earlier|next|different|all|both|across|combined|together)\b"
    "|另|其他|其它|所有|全部|加起来"
)
_CROWD = 32
"""More names than this in one clause say nothing about which value belongs to which."""


@dataclass(slots=True, eq=False)
class Mention:
    """A place where the answer names a record."""

    start: int
    end: int
    label: str
    paths: frozenset[str]
    """The fields that hold the label."""
    places: list[Place]
    """Every record of that name."""
    stated: set[str] = field(default_factory=set)
    """The fields that have been given a value for it."""

    def allows(self, place: Place) -> bool:
        return any(_agree(own, place) for own in self.places)

    def replaces(self, earlier: "Mention") -> bool:
        """An item never replaces its order: if it is not in that order, the answer is wrong."""
        if self.paths & earlier.paths:
            return True
        return len(self.places[0]) <= len(earlier.places[0]) and not any(map(earlier.allows, self.places))


@dataclass(slots=True)
class Subject:
    """The records that a clause is about."""

    named: list[Mention] = field(default_factory=list)
    carried: list[Mention] = field(default_factory=list)
    """Named before the clause. Each claims only the first value of a field: a second may be another's."""
    listed: list[Mention] = field(default_factory=list)
    """Records whose values follow in the same order."""

    def objector(self, entry: Entry, at: int) -> Mention | None:
        """The record that the value is said of, if `entry` belongs to another."""
        if not self.named and not self.carried:
            return None
        path = entry.path
        mentions = self.named + [mention for mention in self.carried if path not in mention.stated]
        if turn := next((mention for mention in self.listed if path not in mention.stated), None):
            mentions = [turn, *(mention for mention in mentions if mention not in self.listed)]
        groups = defaultdict(list)
        for mention in mentions:
            # A record's own name, or the name of another like it, is no value of that record.
            is_peer = path in mention.paths or (entry.value.key and not path)
            if not is_peer and not mention.start <= at < mention.end:
                groups[mention.paths].append(mention)
        # Of the records that are named in the same way, one must hold the entry, or each part of a sum.
        for group in groups.values():
            if not all(
                any(mention.allows(place) for mention in group) for place in entry.parts or [entry.place]
            ):
                return min(group, key=lambda mention: abs(mention.start - at))
        return None

    def own(self, fields: Sequence[Field]) -> list[Field]:
        """Those that are no other record's."""
        text = Value(FactKind.TEXT)
        return [each for each in fields if not self.objector(Entry(text, each.place, each), -1)]

    def settle(self, entry: Entry) -> None:
        """Notes that the clause has given its record a value for this field."""
        if not self.named and not self.carried:
            return
        path = entry.path
        waiting = [mention for mention in self.listed if path not in mention.stated]
        mentions = waiting[:1] or self.named + self.carried
        # An item's price is no value of its order, which stays the subject of what follows.
        innermost = max((len(mention.places[0]) for mention in mentions), default=0)
        for mention in mentions:
            if len(mention.places[0]) == innermost:
                mention.stated.add(path)


def _agree(first: Place, second: Place) -> bool:
    return all(second.get(collection, record) == record for collection, record in first.items())


class Clause(NamedTuple):
    sentence: Range
    range: Range
    values: list[Value]
    subject: Subject


def clauses(draft: Draft, names: Sequence[Name], question: str) -> Iterator[Clause]:
    """The answer's clauses, with their values and the records that those are said of."""
    text = draft.text
    mentions = _mentions(text, draft.values, names)
    carried = [] if mentions or not names else _asked_about(question, text, names)
    starts = [mention.start for mention in mentions]
    for sentence, values in draft.sentences():
        if not mentions and not carried:
            yield Clause(sentence, sentence, values, Subject())
            continue
        in_order = _IN_ORDER.search(text.lowered, *sentence) is not None
        value_starts = [value.start for value in values]
        whole: list[Value | Mention] = [
            *values,
            *mentions[bisect_left(starts, sentence[0]) : bisect_left(starts, sentence[1])],
        ]
        for start, end in text.clauses(sentence, keep=[(each.start, each.end) for each in whole]):
            named = mentions[bisect_left(starts, start) : bisect_left(starts, end + 1)]
            if _ANOTHER.search(text.lowered, start, end):
                carried = []
            subject = _subject(text, named, carried, in_order) if len(named) <= _CROWD else Subject()
            own = values[bisect_left(value_starts, start) : bisect_left(value_starts, end + 1)]
            yield Clause(sentence, (start, end), own, subject)
            carried = (subject.carried + subject.named)[-_CROWD:]
        # "It" in the next sentence may mean an id or a heading, but hardly a passing name.
        if text.raw[sentence[0] : sentence[1]].rstrip()[-1:] in ".!?。！？":
            carried = [mention for mention in carried if not mention.label.replace(" ", "").isalpha()]


def _subject(text: Text, named: list[Mention], carried: list[Mention], in_order: bool) -> Subject:
    listed = _listed_with(text, named[0], carried) if named else []
    kept = [old for old in carried if old not in listed and not any(new.replaces(old) for new in named)]
    subject = Subject(listed + named, kept)
    if in_order and (mentions := kept + subject.named):
        peers = [mention for mention in mentions if mention.paths == mentions[-1].paths]
        subject.listed = peers if len(peers) > 1 else []
    return subject


def _asked_about(question: str, answer: Text, names: Sequence[Name]) -> list[Mention]:
    """An answer that names no record is about the one that the question named, unless it says no."""
    asked = Text(question)
    mentions = _mentions(asked, scan(asked), names) if question else []
    if len(mentions) != 1 or is_negated(answer.lowered):
        return []
    return [replace(mentions[0], start=0, end=0)]


def _listed_with(text: Text, first: Mention, carried: list[Mention]) -> list[Mention]:
    """The names that run into `first`, as in "A, B and C"."""
    listed = [first]
    for mention in reversed(carried):
        gap = text.lowered[mention.end : listed[0].start]
        if not mention.paths & first.paths or "\n" in gap or not _JOINED.fullmatch(gap):
            break
        listed.insert(0, mention)
    return listed[:-1]


def _mentions(text: Text, values: Sequence[Value], names: Sequence[Name]) -> list[Mention]:
    by_label = defaultdict(list)
    for name in names:
        by_label[name.label.lower()].append(name)
    codes = defaultdict(list)
    for value in values if names else ():
        codes[value.key].append((value.start, value.end))
    found = []
    for label, same in by_label.items():
        ranges = codes.get(identifier(label).key or label) or list(_occurrences(text, label))
        if ranges:
            paths, records = frozenset(name.path for name in same), [name.place for name in same]
            found += [Mention(start, end, same[0].label, paths, records) for start, end in ranges]
    mentions: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if not mentions or mention.start >= mentions[-1].end:
            mentions.append(mention)
    return mentions


def _occurrences(text: Text, label: str) -> Iterator[Range]:
    lowered = text.lowered
    for start in places(lowered, label):
        end = start + len(label)
        end += label[-1].isalpha() and lowered[end : end + 1] == "s"
        if not label.isascii() or not (
            _continues(lowered[start - 1 : start]) or _continues(lowered[end : end + 1])
        ):
            yield start, end


def _continues(character: str) -> bool:
    return character.isascii() and character.isalnum()
