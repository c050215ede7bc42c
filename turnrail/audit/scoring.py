"""How much of one statement its sources lack."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from turnrail.audit.moments import MONTH_NAMES, WEEKDAYS
from turnrail.audit.numerals import NUMBER_WORDS
from turnrail.audit.reading import data_of, text_of
from turnrail.audit.stopwords import CHINESE_GENERAL, EVERYDAY_CHARACTERS, GENERAL, STOPWORDS
from turnrail.audit.text import chinese_phrases, content_terms, has_chinese, stem, words
from turnrail.audit.units import CHINESE_UNIT, UNITS
from turnrail.audit.vocabulary import Vocabulary
from turnrail.core.evidence import Evidence

# An unknown word weighs 1, and a known one takes 1 off the run that it interrupts.
GENERAL_WEIGHT = 0.3
NAME_WEIGHT = 2.0
CHARACTER_WEIGHT = 0.5
"""For a Chinese character that is neither an everyday one nor anywhere in the sources."""

_SKIPPED = STOPWORDS | NUMBER_WORDS | UNITS.keys() | {"celsius", "fahrenheit"}
_CALENDAR = frozenset([*MONTH_NAMES, *(name[:3] for name in MONTH_NAMES), *WEEKDAYS, "utc", "gmt"])
_NAME = re.compile(r"[a-z,\u4e00-\u9fff](?:(?<![a-z,])| )[\"“(*]*([A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)*)")
_OPENING_NAME = re.compile(r"\W*([A-Z][a-z]+(?: [A-Z][a-z]+)+)(?= [a-z]|\.|\s*$)")
_QUOTE = re.compile(r'["“]([^"“”\n]{4,120})["”]')
_LABEL = re.compile(r"[\W\d]*+[^:.,，。\n]{2,40}:(?!\d|/)")
_CHINESE_LABEL = re.compile(r"\W*[\u4e00-\u9fff]{2,4}\**:")
_BULLET = re.compile(r"\s*[-*•] +\w[^:]*$")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_CHINESE_SKIPPED = re.compile(
    rf"{CHINESE_GENERAL}|[\d零一二两三四五六七八九十百千万]+ ?(?:{CHINESE_UNIT}|[月点号])?"
)


class Score(NamedTuple):
    run: float
    """The weight of the worst run of unknown words."""
    foreign: float
    """The weight of unknown names and quotations."""
    unknown: float
    known: float


class Scorer:
    """Scores one answer's statements in order. A word or a name that they repeat counts only once."""

    def __init__(self, vocabulary: Vocabulary, evidence: Sequence[Evidence]) -> None:
        self._vocabulary = vocabulary
        self._counted: set[str] = set()
        self.evidence_terms = len(frozenset().union(*(text_of(item).terms for item in evidence)))
        # Words cannot be compared across languages, and an answer may be translating any one piece.
        shares = [text_of(item).chinese_share for item in evidence]
        self._reads_chinese = all(share > 0.3 for share in shares)
        self._reads_english = all(share < 0.1 for share in shares)
        self._has_data = any(item.facts or data_of(item) is not None for item in evidence)

    def score(self, statement: str) -> Score:
        if "`" in statement:
            statement = _INLINE_CODE.sub(" ", statement)
        lowered = statement.lower()
        if label := _CHINESE_LABEL.match(lowered):
            lowered = lowered[label.end() :]
        weights: list[float] = []
        if self._reads_english:
            weights += [
                self._weight(word) for word in words(lowered) if len(word) > 2 and word not in _SKIPPED
            ]
        if self._reads_chinese and has_chinese(lowered):
            weights += self._chinese_weights(lowered)
        if max(weights, default=0) <= 0:
            return Score(0, 0, 0, -sum(weights))
        worst = max(accumulate(weights, lambda run, weight: max(0.0, run + weight), initial=0.0))
        unknown = sum(weight for weight in weights if weight > 0)
        foreign = (
            self._unknown_names(statement) + self._unknown_quotes(statement) if self._reads_english else 0
        )
        return Score(worst, NAME_WEIGHT * foreign, unknown, unknown - sum(weights))

    def _weight(self, word: str) -> float:
        """Negative if the sources hold the word."""
        term = stem(word)
        if self._vocabulary.has(term):
            return -1.0
        if not self._is_new(term):
            return 0.0
        return GENERAL_WEIGHT if term in _general() or word.endswith("ly") else 1.0

    def _is_new(self, unknown: str) -> bool:
        is_new = unknown not in self._counted
        self._counted.add(unknown)
        return is_new

    def _chinese_weights(self, lowered: str) -> Iterator[float]:
        has = self._vocabulary.has
        for phrase in chinese_phrases(_CHINESE_SKIPPED.sub(" ", lowered)):
            for index, character in enumerate(phrase):
                pairs = (phrase[max(0, index - 1) : index + 1], phrase[index : index + 2])
                if any(has(pair) for pair in pairs if len(pair) == 2 or len(phrase) == 1):
                    yield -CHARACTER_WEIGHT
                else:
                    is_plain = character in EVERYDAY_CHARACTERS
                    yield (0.0 if is_plain or has(character) else CHARACTER_WEIGHT)

    def _unknown_names(self, statement: str) -> int:
        # In a label, a heading or a signature, capitals mark no names.
        if label := _LABEL.match(statement):
            statement = "," + statement[label.end() :].lstrip("*")
        elif statement.istitle() and "." not in statement and not _BULLET.match(statement):
            return 0
        names = _NAME.findall(statement)
        if opening := _OPENING_NAME.match(statement):
            names.append(opening[1])
        return sum(self._is_unknown_name(name) and self._is_new(name) for name in names)

    def _is_unknown_name(self, name: str) -> bool:
        parts = [part for part in name.split() if part.lower() not in STOPWORDS]
        initials = "".join(part[0] for part in parts)
        if len(parts) > 1 and self._vocabulary.has_in_lower_case(parts[0]):
            return False  # "Sencha Green Tea" is the evidence's sencha, in title case.
        for part in parts:
            word = part.lower()
            # Data spells its dates in digits.
            is_common = (
                word in _SKIPPED
                or stem(word) in _general()
                or (self._has_data and word.rstrip("s") in _CALENDAR)
            )
            if len(word) > 2 and not is_common and not self._vocabulary.has_name(part, initials):
                return True
        return False

    def _unknown_quotes(self, statement: str) -> int:
        if ('"' not in statement and "“" not in statement) or has_chinese(statement):
            return 0
        quotes = (content_terms(quote.lower()) - _general() for quote in _QUOTE.findall(statement))
        return sum(not all(map(self._vocabulary.has, quote)) for quote in quotes)


@cache
def _general() -> frozenset[str]:
    return frozenset(map(stem, GENERAL))
