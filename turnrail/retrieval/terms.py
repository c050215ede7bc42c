"""Text to terms: stemmed words, and 1-, 2- and 3-grams for scripts that are written without spaces."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import Stemmer

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_RUN = re.compile(f"([{_UNSPACED}]+)")
# `\w` leaves out the vowel signs of Indic scripts.
_LETTERS = r"[\w\u0900-\u0963\u0970-\u0dff]{1,64}"
_WORD = re.compile(rf"{_LETTERS}(?:[-./]{_LETTERS}){{0,8}}")
_JOINER = re.compile(r"[-./_]")
_CODE = re.compile(r"[\d_]")
_ACCENT = re.compile("[\u0300-\u036f]")
_ACRONYM = re.compile(r"\b[A-Z]{2,}\b")

# Grammar, not meaning. These are indexed like any word, and left out of a query that has others.
_FUNCTION_WORDS = """
    a an the this that these those some any each such there here
    i me my we us our you your he him his she her it its they them their
    am is are was were be been do does did have has had can could may might must shall should will would
    what which who whom whose when where why how
    and or but if so than then as of in on at to for from by with into about
    s t d m ll re ve don doesn didn isn aren
"""
_FUNCTION_CHARACTERS = "的了吗呢吧啊呀么什哪谁怎是在和与我你您他她它们这那"

_local = threading.local()


class Query(NamedTuple):
    text: str
    terms: tuple[str, ...]
    """What is scored, with repeats."""
    words: tuple[str, ...]
    """The distinct terms that stand for a word each. A lone character or a trigram does not."""


def terms_of(text: str) -> list[str]:
    words, runs = _split(text)
    return [*words, *chain.from_iterable(_grams(run, size) for run in runs for size in (1, 2, 3))]


def parse_query(text: str) -> Query:
    words, runs = _split(text)
    # IT, US and WHO are names when the rest of the query is not in capitals.
    grammar = (
        FUNCTION_TERMS if text.isupper() else FUNCTION_TERMS - set(map(str.lower, _ACRONYM.findall(text)))
    )
    words = [word for word in words if word not in grammar]
    grams = [gram for run in runs for size in (1, 2, 3) for gram in _grams(run, size)]
    terms = [*words, *(gram for gram in grams if gram.strip(_FUNCTION_CHARACTERS))]
    for run in runs:
        pairs = [pair for pair in _grams(run, 2) if FUNCTION_TERMS.isdisjoint(pair)]
        words += pairs or [run if len(run) <= 3 else run.strip(_FUNCTION_CHARACTERS)[:3]]
    distinct = tuple(filter(set(terms).__contains__, dict.fromkeys(words)))
    return Query(text, tuple(terms or terms_of(text)), distinct)


def _split(text: str) -> tuple[list[str], list[str]]:
    runs: list[str] = []
    if not text.isascii():
        parts = _RUN.split(unicodedata.normalize("NFKC", text))
        text, runs = " ".join(parts[::2]), parts[1::2]
    return list(chain.from_iterable(map(_word_terms, _WORD.findall(text.casefold())))), runs


def _grams(run: str, size: int) -> list[str]:
    return [run[start : start + size] for start in range(len(run) - size + 1)]


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    if not word.isascii():
        word = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    if not hasattr(_local, "stemmer"):  # A stemmer may not be shared between threads.
        _local.stemmer = Stemmer.Stemmer("english", 0)
    parts = _local.stemmer.stemWords([part for part in _JOINER.split(word) if part])
    # A code such as A-17 or max_retries is also a term as a whole.
    return (*parts, word) if len(parts) > 1 and _CODE.search(word) else tuple(parts)


FUNCTION_TERMS = frozenset((*_split(_FUNCTION_WORDS)[0], *_FUNCTION_CHARACTERS))
