"""How much of one statement its sources lack."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import stopwordsiso

from turnrail.audit.claims.vocabulary import Vocabulary
from turnrail.audit.evidence.reading import data_of, text_of
from turnrail.audit.language.statements import Statement
from turnrail.audit.language.stopwords import EVERYDAY_CHARACTERS, GENERAL, STOPWORDS
from turnrail.audit.language.text import chinese_phrases, content_terms, has_chinese, stem
from turnrail.audit.values.moments import MONTHS, WEEKDAYS
from turnrail.audit.values.numerals import NUMBER_WORDS
from turnrail.audit.values.units import CHINESE_UNIT, UNITS
from turnrail.core.evidence import Evidence

# An unknown word weighs 1, and a known one takes 1 off the run that it interrupts.
GENERAL_WEIGHT = 0.3
NAME_WEIGHT = 2.0
CHARACTER_WEIGHT = 0.5
"""For a Chinese character that is neither an everyday one nor anywhere in the sources."""

_SKIPPED = STOPWORDS | NUMBER_WORDS | UNITS.keys() | {"celsius", "fahrenheit"}
_GENERAL = frozenset(map(stem, GENERAL | stopwordsiso.stopwords("en")))
_CALENDAR = frozenset([*MONTHS, *WEEKDAYS, "utc", "gmt"])
# Capitalised words inside a sentence, and two or more of them at its start.
_NAME = re.compile(r"[a-z,\u4e00-\u9fff](?:(?<![a-z,])| )[\"“(*]*([A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)*)")
_OPENING_NAME = re.compile(r"\W*([A-Z][a-z]+(?: [A-Z][a-z]+)+)(?= [a-z]|\.|\s*$)")
_QUOTE = re.compile(r'["“]([^"“”\n]{4,120})["”]')
_LABEL = re.compile(r"[\W\d]*+[^:.,，。\n]{2,40}:(?!\d|/)")
_BULLET = re.compile(r"\s*[-*•] +\w[^:]*$")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_CHINESE_NUMBER = re.compile(rf"[\d零一二两三四五六七八九十百千万]+ ?(?:{CHINESE_UNIT}|[月点号])?")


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
        self._vocabulary, self.evidence = vocabulary, evidence
        self._counted: set[str] = set()
        # Words cannot be compared across languages, and an answer may be translating any one piece.
        self._reads_chinese = all(text_of(item).chinese_share > 0.3 for item in evidence)
        self._reads_english = all(map(_is_english, evidence))
        self._has_data = any(item.facts or data_of(item) is not None for item in evidence)

    def score(self, statement: Statement) -> Score:
        if "`" in statement.raw:
            statement = Statement.whole(_INLINE_CODE.sub(" ", statement.raw))
        weights: list[float] = []
        if self._reads_english:
            verbatim = self._vocabulary.words
            weighed = (word for word in statement.words if len(word) > 2 and word not in _SKIPPED)
            weights += [-1.0 if word in verbatim else self._weight(word) for word in weighed]
        if self._reads_chinese:
            weights += self._chinese_weights(statement.lowered)
        if max(weights, default=0) <= 0:
            return Score(0, 0, 0, -sum(weights))
        worst = max(accumulate(weights, lambda run, weight: max(0.0, run + weight), initial=0.0))
        unknown = sum(weight for weight in weights if weight > 0)
        raw = statement.raw
        foreign = self._unknown_names(raw) + self._unknown_quotes(raw) if self._reads_english else 0
        return Score(worst, NAME_WEIGHT * foreign, unknown, unknown - sum(weights))

    def _weight(self, word: str) -> float:
        """Negative if the sources hold the word."""
        term = stem(word)
        if self._vocabulary.has(term):
            return -1.0
        if not self._is_new(term):
            return 0.0
        return GENERAL_WEIGHT if term in _GENERAL or word.endswith("ly") else 1.0

    def _is_new(self, unknown: str) -> bool:
        is_new = unknown not in self._counted
        self._counted.add(unknown)
        return is_new

    def _chinese_weights(self, lowered: str) -> Iterator[float]:
        has = self._vocabulary.has
        for phrase in chinese_phrases(_CHINESE_NUMBER.sub(" ", lowered)):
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
        if len(parts) > 1 and self._vocabulary.has_in_lower_case(parts[0]):
            return False  # "Sencha Green Tea" is the evidence's sencha, in title case.
        whole = " ".join(parts)
        return not all(
            self._is_common(part.lower()) or self._vocabulary.has_name(part, whole, coded=self._has_data)
            for part in parts
        )

    def _is_common(self, word: str) -> bool:
        # Data spells its dates in digits, so the name of a month or a day is no news.
        is_date = self._has_data and word.rstrip("s") in _CALENDAR
        return len(word) <= 2 or word in _SKIPPED or stem(word) in _GENERAL or is_date

    def _unknown_quotes(self, statement: str) -> int:
        if ('"' not in statement and "“" not in statement) or has_chinese(statement):
            return 0
        quotes = (content_terms(quote.lower()) - _GENERAL for quote in _QUOTE.findall(statement))
        return sum(not all(map(self._vocabulary.has, quote)) for quote in quotes)


def _is_english(item: Evidence) -> bool:
    """Data has English keys whatever the language of its values."""
    text = text_of(item)
    return not text.has_chinese or (text.chinese_share < 0.1 and data_of(item) is None)
