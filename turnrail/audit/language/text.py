"""Words, sentences and clauses, in English and Chinese."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, starmap

import Stemmer

from turnrail.audit.language.stopwords import CHINESE_NEGATION, CHINESE_STOPWORDS, NEGATIONS, STOPWORDS

# One character for one, so that a position here is a position in the original.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；！？"}
_PLAIN |= str.maketrans("’‘\u00a0\u202f\u2009\u2011\u2010￥İ", "''   --¥I")
_FANCY = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_ONLY_LETTERS = bytes(byte if chr(byte).isalpha() and byte < 128 else 32 for byte in range(256))
_CHINESE = re.compile("[\u4e00-\u9fff]+")
_CHINESE_STOPWORD = re.compile(CHINESE_STOPWORDS)
_CHINESE_NEGATION = re.compile(CHINESE_NEGATION)
_SENTENCE_END = re.compile(r"[.!?\n。！？](?:(?<![.!?])|[\"”')*]*(?:\s*\[\d{1,3}\])*(?=\s|$))")
_SHORT_FORMS = "Mr Mrs Ms Dr St No vs Inc Jan Feb Aug Sep Sept Oct Nov Dec"
# Matches at the dot that follows an initial, the last letter of "e.g." or a short form.
_ABBREVIATED = re.compile(
    r"(?<=\b[A-Za-z])(?<! [a-z])|" + "|".join(rf"(?<=\b{form})" for form in _SHORT_FORMS.split())
)
_CLAUSE_END = re.compile(r", |[;，；、]| (?:and|but|while|whereas|versus|vs\.?) |[和而但]")
_KEY_WORD = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[\u4e00-\u9fff]+")
# The stemmer holds the GIL while it works and, without its cache, keeps nothing between calls.
_STEMMER = Stemmer.Stemmer("english", 0)

Range = tuple[int, int]


class Text:
    """A text, and what has been worked out about it so far."""

    def __init__(self, raw: str) -> None:
        self.raw = raw if raw.isascii() else _FANCY.sub(lambda found: found[0].translate(_PLAIN), raw)
        self.lowered = self.raw.lower()
        self.has_chinese = has_chinese(raw)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words(self.lowered))

    @cached_property
    def terms(self) -> set[str]:
        """Stems, Chinese characters and their pairs."""
        terms = set(map(stem, self.words))
        for run in _CHINESE.findall(self.raw) if self.has_chinese else ():
            terms.update(run, map(str.__add__, run, run[1:]))
        return terms

    @cached_property
    def chinese_share(self) -> float:
        """How much of it is Chinese, counting a character as three letters."""
        characters = sum(map(len, _CHINESE.findall(self.raw))) if self.has_chinese else 0
        return 3 * characters / (len(self.raw) + 2 * characters) if characters else 0.0

    @cached_property
    def sentences(self) -> list[Range]:
        ranges, start = [], 0
        for mark in _SENTENCE_END.finditer(self.raw):
            if mark[0] == "." and _ABBREVIATED.match(self.raw, mark.start()):
                continue
            ranges.append((start, mark.end()))
            start = mark.end()
        ranges.append((start, len(self.raw)))
        return [(start, end) for start, end in ranges if self.raw[start:end].strip()]

    def clauses(self, sentence: Range, keep: Sequence[Range] = ()) -> Iterator[Range]:
        """No clause ends inside one of `keep`, such as "49 dollars and 52 cents"."""
        start, end = sentence
        inside = set(chain.from_iterable(starmap(range, keep)))
        for mark in _CLAUSE_END.finditer(self.raw, start, end):
            if mark.start() not in inside:
                yield start, mark.start()
                start = mark.end()
        yield start, end


def words(text: str) -> list[str]:
    """Runs of ASCII letters. An accent splits a word in the answer and the evidence alike."""
    return text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()


def places(text: str, part: str) -> Iterator[int]:
    place = text.find(part)
    while place >= 0:
        yield place
        place = text.find(part, place + 1)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(word))


def has_chinese(text: str) -> bool:
    return not text.isascii() and _CHINESE.search(text) is not None


def chinese_phrases(text: str) -> list[str]:
    """Runs of Chinese characters, less the words that state nothing."""
    return _CHINESE.findall(_CHINESE_STOPWORD.sub(" ", text)) if has_chinese(text) else []


def content_terms(lowered: str, split: list[str] | None = None) -> set[str]:
    """The stems and pairs of Chinese characters that carry meaning. `split` is its `words`, if known."""
    terms = set(map(stem, filterfalse(STOPWORDS.__contains__, split or words(lowered))))
    for phrase in chinese_phrases(lowered):
        terms.update(map(str.__add__, phrase, phrase[1:]))
    return terms


def is_negated(lowered: str, split: list[str] | None = None) -> bool:
    return (
        "n't" in lowered
        or not NEGATIONS.isdisjoint(split or words(lowered))
        or (not lowered.isascii() and bool(_CHINESE_NEGATION.search(lowered)))
    )


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    """The words of a field's name, such as `refundedCents` or `order_id`."""
    return tuple(word.lower() for word in _KEY_WORD.findall(key))
