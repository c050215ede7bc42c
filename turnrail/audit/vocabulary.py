"""The words and names that an answer's sources hold."""

import re
from collections.abc import Iterable
from functools import cached_property

from turnrail.audit.text import Text, stem

_ROOT = 5
"""Words that share this many first letters count as one, which joins what a stemmer does not."""
_NAME_ROOT = 4
_ABBREVIATION = re.compile(r"[A-Z](?<![A-Za-z][A-Z])(?:[A-Z]{1,4}\b|(?:\.[A-Z]){1,3}\b)")
_CAPITAL = re.compile(r"[A-Z](?=[a-z])")


class Vocabulary:
    def __init__(self, texts: Iterable[Text]) -> None:
        self.texts = list(texts)

    def has(self, term: str) -> bool:
        return term in self._terms or (len(term) >= _ROOT and term[:_ROOT] in self._roots)

    def has_name(self, word: str, initials: str) -> bool:
        """Whether a capitalised word is there in some form. `initials` are those of its whole name."""
        lowered = word.lower()
        if self.has(stem(lowered)) or (
            len(word) <= _NAME_ROOT + 1 and f" {lowered[:_NAME_ROOT]}" in self._listed
        ):
            return True
        if word.isupper():
            return word in self._initials
        if len(initials) > 1:
            return any(initials in short for short in self._abbreviations)
        # CA for California: the same first letter, and the other further on.
        return any(
            len(short) == 2 and short[0] == word[0] and short[1].lower() in lowered[1:]
            for short in self._abbreviations
        )

    @cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset().union(*(text.terms for text in self.texts))

    @cached_property
    def _roots(self) -> set[str]:
        return {term[:_ROOT] for term in self._terms}

    @cached_property
    def _listed(self) -> str:
        return " " + " ".join(self._roots)

    @cached_property
    def _abbreviations(self) -> set[str]:
        return {found.replace(".", "") for text in self.texts for found in _ABBREVIATION.findall(text.raw)}

    @cached_property
    def _initials(self) -> str:
        return " ".join("".join(_CAPITAL.findall(text.raw)) for text in self.texts)
