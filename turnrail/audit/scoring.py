"""How much of one statement its sources lack."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from turnrail.audit.moments import MONTH_NAMES
from turnrail.audit.numerals import NUMBER_WORDS
from turnrail.audit.reading import data_of, text_of
from turnrail.audit.stopwords import CHINESE_GENERAL, GENERAL, STOPWORDS
from turnrail.audit.text import chinese_phrases, content_terms, stem, words
from turnrail.audit.units import CHINESE_UNIT, UNITS
from turnrail.audit.vocabulary import Vocabulary
from turnrail.core.evidence import Evidence

# An unknown word weighs 1, and a known one takes 1 off the run that it interrupts.
GENERAL_WEIGHT = 0.3
NAME_WEIGHT = 2.0
CHARACTER_WEIGHT = 0.5
REUSED_CHARACTER_WEIGHT = 0.15
"""For a Chinese character that the sources have, but in another word."""

_SKIPPED = STOPWORDS | NUMBER_WORDS | UNITS.keys() | {"celsius", "fahrenheit"}
_WEEKDAYS = [f"{day}day" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")]
_CALENDAR = frozenset([*MONTH_NAMES, *(name[:3] for name in MONTH_NAMES), *_WEEKDAYS, "utc", "gmt"])
_NAME = re.compile(r"[a-z,\u4e00-\u9fff](?:(?<![a-z,])| )[\"“(*]*([A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)*)")
_OPENING_NAME = re.compile(r"\W*([A-Z][a-z]+(?: [A-Z][a-z]+)+)(?= [a-z]|\.)")
_QUOTE = re.compile(r'["“]([^"“”\n]{4,120})["”]')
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
    def __init__(self, vocabulary: Vocabulary, evidence: Sequence[Evidence]) -> None:
        self._vocabulary = vocabulary
        # Words cannot be compared across languages, and an answer may be translating any one piece.
        shares = [text_of(item).chinese_share for item in evidence]
        self._reads_chinese = all(share > 0.3 for share in shares)
        self._reads_english = all(share < 0.1 for share in shares)
        self._has_data = any(item.facts or data_of(item) is not None for item in evidence)

    def score(self, statement: str) -> Score:
        if "`" in statement:
            statement = _INLINE_CODE.sub(" ", statement)
        lowered = statement.lower()
        weights: list[float] = []
        if self._reads_english:
            weights += [
                self._weight(word) for word in words(lowered) if len(word) > 2 and word not in _SKIPPED
            ]
        if self._reads_chinese and not lowered.isascii():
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
        return GENERAL_WEIGHT if term in _general() or word.endswith("ly") else 1.0

    def _chinese_weights(self, lowered: str) -> Iterator[float]:
        has = self._vocabulary.has
        for phrase in chinese_phrases(_CHINESE_SKIPPED.sub(" ", lowered)):
            for index, character in enumerate(phrase):
                pairs = (phrase[max(0, index - 1) : index + 1], phrase[index : index + 2])
                if any(has(pair) for pair in pairs if len(pair) == 2 or len(phrase) == 1):
                    yield -CHARACTER_WEIGHT
                else:
                    yield REUSED_CHARACTER_WEIGHT if has(character) else CHARACTER_WEIGHT

    def _unknown_names(self, statement: str) -> int:
        if statement.istitle() and "." not in statement:
            return 0  # A heading or a signature, where capitals mark no names.
        names = _NAME.findall(statement)
        if opening := _OPENING_NAME.match(statement):
            names.append(opening[1])
        return sum(map(self._is_unknown_name, set(names)))

    def _is_unknown_name(self, name: str) -> bool:
        parts = [part for part in name.split() if part.lower() not in STOPWORDS]
        initials = "".join(part[0] for part in parts)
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
        if ('"' not in statement and "“" not in statement) or not statement.replace("“", "").replace(
            "”", ""
        ).isascii():
            return 0
        quotes = (content_terms(quote.lower()) - _general() for quote in _QUOTE.findall(statement))
        return sum(not all(map(self._vocabulary.has, quote)) for quote in quotes)


@cache
def _general() -> frozenset[str]:
    return frozenset(map(stem, GENERAL))
