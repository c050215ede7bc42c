"""Which record each value of an answer is said of."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from turnrail.audit.draft import Draft
from turnrail.audit.sources import Entry, Name, Place
from turnrail.audit.text import Range, Text
from turnrail.audit.value import Value, identifier

_JOINED = re.compile(
    r"[\s,，、*)]*(?:and|or|&|和|与|及)?\s*(?:the |your )?(?:[a-z]+ |[\u4e00-\u9fff]{2} ?)?[*#]*"
)
_IN_ORDER = re.compile("respectively|分别")
_CROWD = 32
"""More names than this in one clause say nothing about which value belongs to which."""


@dataclass(slots=True, eq=False)
class Mention:
    """A place where the answer names a record."""

    start: int
    end: int
    label: str
    paths: frozenset[str]
    places: list[Place]
    stated: set[str] = field(default_factory=set)
    """The fields that have been given a value for it."""

    def allows(self, place: Place) -> bool:
        return any(_agree(own, place) for own in self.places)

    def replaces(self, earlier: "Mention") -> bool:
        return bool(self.paths & earlier.paths) or not any(map(earlier.allows, self.places))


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
        path = entry.field.path if entry.field else ""
        mentions = self.named + [mention for mention in self.carried if path not in mention.stated]
        if turn := next((mention for mention in self.listed if path not in mention.stated), None):
            mentions = [turn]
        groups = defaultdict(list)
        for mention in mentions:
            is_peer = path in mention.paths or (entry.value.key and not path)
            if not is_peer and not mention.start <= at < mention.end:
                groups[mention.paths].append(mention)
        for group in groups.values():
            if not any(mention.allows(entry.place) for mention in group):
                return min(group, key=lambda mention: abs(mention.start - at))
        return None

    def settle(self, entry: Entry) -> None:
        path = entry.field.path if entry.field else ""
        waiting = [mention for mention in self.listed if path not in mention.stated]
        for mention in waiting[:1] or self.named + self.carried:
            mention.stated.add(path)


def _agree(first: Place, second: Place) -> bool:
    return all(second.get(collection, record) == record for collection, record in first.items())


def clauses(draft: Draft, names: Sequence[Name]) -> Iterator[tuple[Range, Range, list[Value], Subject]]:
    """Each sentence's clauses, with their values and the records that those are said of."""
    text = draft.text
    mentions = _mentions(draft, names)
    starts = [mention.start for mention in mentions]
    carried: list[Mention] = []
    for sentence, values in draft.sentences():
        if not mentions:
            yield sentence, sentence, values, Subject()
            continue
        in_order = _IN_ORDER.search(text.lowered, *sentence) is not None
        value_starts = [value.start for value in values]
        for start, end in text.clauses(sentence):
            named = mentions[bisect_left(starts, start) : bisect_left(starts, end + 1)]
            if named:
                listed = _listed_with(text, named[0], carried)
                carried = [old for old in carried if not any(new.replaces(old) for new in named[:_CROWD])]
                named = listed + named
                carried = [old for old in carried if old not in listed]
            own = values[bisect_left(value_starts, start) : bisect_left(value_starts, end + 1)]
            subject = Subject(named, carried) if len(named) <= _CROWD else Subject()
            if in_order:
                peers = [
                    each
                    for each in (*carried, *named)
                    if each.paths == (named or carried or [each])[-1].paths
                ]
                subject.listed = peers if len(peers) > 1 else []
            yield sentence, (start, end), own, subject
            carried = (carried + named)[-_CROWD:]
        # "It" in the next sentence may mean an order named by its id, or a heading, but hardly a passing name.
        if text.raw[sentence[0] : sentence[1]].rstrip()[-1:] in ".!?。！？":
            carried = [mention for mention in carried if not mention.label.replace(" ", "").isalpha()]


def _listed_with(text: Text, first: Mention, carried: list[Mention]) -> list[Mention]:
    """The names that run into `first`, as in "A, B and C"."""
    listed = [first]
    for mention in reversed(carried):
        if (
            not _JOINED.fullmatch(text.lowered, mention.end, listed[0].start)
            or "\n" in text.raw[mention.end : listed[0].start]
        ):
            break
        listed.insert(0, mention)
    return listed[:-1]


def _mentions(draft: Draft, names: Sequence[Name]) -> list[Mention]:
    by_label = defaultdict(list)
    for name in names:
        by_label[name.label.lower()].append(name)
    codes = defaultdict(list)
    for value in draft.values if names else ():
        codes[value.key].append((value.start, value.end))
    found = []
    for label, same in by_label.items():
        ranges = codes.get(identifier(label).key or label) or list(_occurrences(draft.text, label))
        if ranges:
            paths, places = frozenset(name.path for name in same), [name.place for name in same]
            found += [Mention(start, end, same[0].label, paths, places) for start, end in ranges]
    mentions: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if not mentions or mention.start >= mentions[-1].end:
            mentions.append(mention)
    return mentions


def _occurrences(text: Text, label: str) -> Iterator[Range]:
    lowered = text.lowered
    start = lowered.find(label)
    while start >= 0:
        end = start + len(label)
        end += label[-1].isalpha() and lowered[end : end + 1] == "s"
        if not label.isascii() or not any(
            map(_continues, (lowered[start - 1 : start], lowered[end : end + 1]))
        ):
            yield start, end
        start = lowered.find(label, end)


def _continues(character: str) -> bool:
    return character.isascii() and character.isalnum()
