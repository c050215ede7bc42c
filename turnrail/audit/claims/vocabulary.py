"""The words and names that an answer's sources hold."""

import re
from collections.abc import Iterable
from functools import cached_property

from turnrail.audit.language.text import Text, stem, words
from turnrail.audit.values.moments import MONTH_NAMES, WEEKDAYS

_ROOT = 5
"""Words that share this many first letters count as one, which joins what a stemmer does not."""
_NAME_ROOT = 4
_ABBREVIATION = re.compile(r"[A-Z](?<![A-Za-z][A-Z])(?:[A-Z]{1,4}\b|(?:\.[A-Z]){1,3}\b)")
_CALENDAR = {stem(name): name[:3] for name in (*MONTH_NAMES, *WEEKDAYS)} | {"septemb": "sept"}
_DAY = f"(?:{'|'.join(day[:3] for day in WEEKDAYS)})"
_RUN_OF_DAYS = re.compile(rf"\b{_DAY}[a-z]{{0,6}} ?(?:to|through|[-–]) ?{_DAY}|weekends|weekdays")
_CAPITAL = re.compile(r"[A-Z](?=[a-z])")


def _abbreviates(short: str, name: str) -> bool:
    """CA for California: the same first letter, and the others further on."""
    letters = iter(name.upper())
    return short[0] == name[0] and all(letter in letters for letter in short)


class Vocabulary:
    def __init__(self, texts: Iterable[Text]) -> None:
        self.texts = list(texts)
        self.words = frozenset().union(*(text.words for text in self.texts))

    def has(self, term: str) -> bool:
        if term in self._terms or (len(term) >= _ROOT and term[:_ROOT] in self._roots):
            return True
        if term in _CALENDAR:  # Oct. is October, and "Monday to Friday" speaks of the other days too.
            return _CALENDAR[term] in self._terms or (term in WEEKDAYS and self._has_run_of_days)
        return False

    def has_in_lower_case(self, word: str) -> bool:
        return word.lower() in self._lower_case

    def has_name(self, word: str, name: str, *, coded: bool) -> bool:
        """Whether one capitalised word of `name` is there in some form. Data is `coded`: SFO, FRA."""
        lowered = word.lower()
        if self.has(stem(lowered)):
            return True
        if len(word) <= _NAME_ROOT + 1 and lowered[:_NAME_ROOT] in self._openings:
            return True
        if word.isupper():
            return word in self._initials
        # Three letters lie in one word by chance, as SLA does in Slack.
        shorts = (short for short in self._abbreviations if coded or len(short) == 2 or word != name)
        return any(_abbreviates(short, name) for short in shorts)

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset().union(*(text.terms for text in self.texts))

    @cached_property
    def _lower_case(self) -> set[str]:
        return {word for text in self.texts for word in words(text.raw)}

    @cached_property
    def _has_run_of_days(self) -> bool:
        return any(_RUN_OF_DAYS.search(text.lowered) for text in self.texts)

    @cached_property
    def _roots(self) -> set[str]:
        return {term[:_ROOT] for term in self._terms}

    @cached_property
    def _openings(self) -> set[str]:
        return {term[:size] for term in self._terms for size in (_NAME_ROOT - 1, _NAME_ROOT)}

    @cached_property
    def _abbreviations(self) -> set[str]:
        return {found.replace(".", "") for text in self.texts for found in _ABBREVIATION.findall(text.raw)}

    @cached_property
    def _initials(self) -> str:
        return " ".join("".join(_CAPITAL.findall(text.raw)) for text in self.texts)
