"""Two contradictions that grammar alone can show: a dropped or added "not", and an action that never ran."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from turnrail.audit.draft import Draft
from turnrail.audit.language.statements import Statement
from turnrail.audit.language.text import Range, Text, content_terms, is_negated, key_words, places
from turnrail.core.calls import CallStatus, Envelope

_FEWEST_TERMS = 2
_MOST_PLACES = 40
_NEAR = 80
_NOT_SPELLINGS = ("not ", "n't", "never", "non-", "不", "无法")
_DIRECT_NOT = re.compile(
    r"\b(?:not|cannot|never)\b(?! only| just| all)|n't\b|\bnon-|不(?!仅|但|过|超|少|低|同|断|久)|无法"
)
_QUALIFIED = re.compile(
    r"\b(?:if|unless|only|except|without|until|when|whether|after|before|once|than|rather|instead|yet)\b"
    r"|\?|如果|除|只|仅|才|若|[前后]|否"
)
_COMPLETED = re.compile(r"\b(?:has|have|'ve|was|were|successfully)\b|已|成功")
_SETBACK = re.compile(
    r"\b(?:reject|den[iy]|declin|refus|fail|timed? out|error|problem|issue\b|wrong|sorry|unfortunately"
    r"|stopp|block|turned down|pending|await)"
    r"|拒|驳|失败|超时|错|抱歉|待"
)


class Polarity:
    """Finds the evidence's clause that has all of a statement's words and the opposite sign."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._texts = texts

    def reversal(self, statement: Statement) -> str | None:
        terms = statement.terms
        negated = _says_not(statement.lowered)
        # Most plain statements have some word that stands nowhere near a "not", and need no search.
        may_be_denied = not statement.is_negated and terms <= self._terms_near_not
        if (
            not (negated or may_be_denied)
            or len(terms) < _FEWEST_TERMS
            or _QUALIFIED.search(statement.lowered)
        ):
            return None
        opposite = None
        for text, sentence in self._sentences_with(terms):
            whole = text.lowered[slice(*sentence)]
            clauses = (text.lowered[start:end] for start, end in text.clauses(sentence))
            clause = next((clause for clause in clauses if terms <= _unsigned(clause)), "")
            agrees = (is_negated(whole) or _says_not(whole)) if negated else not _says_not(clause)
            if agrees:
                return None
            # With more than a word or so to spare, the evidence may be speaking of a special case.
            spare = len(_unsigned(clause)) - len(terms)
            if clause and spare <= (1 if clause.isascii() else 2) and not _QUALIFIED.search(whole):
                opposite = text.raw[slice(*sentence)].strip()
        return opposite

    @cached_property
    def _terms_near_not(self) -> set[str]:
        near = (
            text.lowered[max(0, place - _NEAR) : place + _NEAR]
            for text in self._texts
            for spelling in _NOT_SPELLINGS
            for place in islice(places(text.lowered, spelling), _MOST_PLACES)
        )
        return _unsigned(" ".join(near))

    def _sentences_with(self, terms: set[str]) -> Iterator[tuple[Text, Range]]:
        if terms <= self._terms_near_not or any(terms <= text.terms for text in self._texts):
            rarest = min((self._index[term] for term in sorted(terms)), key=len)
            yield from ((text, sentence) for text, sentence, own in rarest[:_MOST_PLACES] if terms <= own)

    @cached_property
    def _index(self) -> dict[str, list[tuple[Text, Range, set[str]]]]:
        index = defaultdict(list)
        for text in self._texts:
            for sentence in text.sentences:
                own = _unsigned(text.lowered[slice(*sentence)])
                for term in own:
                    index[term].append((text, sentence, own))
        return index


def _unsigned(lowered: str) -> set[str]:
    """The terms that a text would have without its "not", which in Chinese parts a pair of characters."""
    return content_terms(lowered.replace("不", ""))


def _says_not(lowered: str) -> bool:
    return any(map(lowered.__contains__, _NOT_SPELLINGS)) and _DIRECT_NOT.search(lowered) is not None


def claimed_but_not_run(draft: Draft, envelopes: Sequence[Envelope]) -> Iterator[tuple[Range, Envelope]]:
    """Sentences that report as done what a refused or failed call was to do."""
    done = {envelope.tool for envelope in envelopes if envelope.status is CallStatus.OK}
    undone = {
        envelope.tool: envelope
        for envelope in envelopes
        if envelope.tool not in done and not envelope.invalid
    }
    lowered = draft.text.lowered
    if not undone or is_negated(lowered) or _SETBACK.search(lowered):
        return
    others = content_terms(" ".join(word for tool in done for word in key_words(tool)))
    for tool, envelope in undone.items():
        action = content_terms(" ".join(key_words(tool))) - others
        for start, end in draft.text.sentences:
            sentence = lowered[start:end]
            if _COMPLETED.search(sentence) and (
                action & content_terms(sentence) or (not done and "已" in sentence)
            ):
                yield (start, end), envelope
                break
