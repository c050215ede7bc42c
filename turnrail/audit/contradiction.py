"""Two contradictions that grammar alone can show: a dropped or added "not", and an action that never ran."""

import re
from collections.abc import Iterator, Sequence

from turnrail.audit.draft import Draft
from turnrail.audit.text import Range, Text, content_terms, is_negated, key_words
from turnrail.core.calls import CallStatus, Envelope

_FEWEST_TERMS = 2
_MOST_PLACES = 40
_DIRECT_NOT = re.compile(
    r"\b(?:not|cannot|never)\b(?! only| just| all)|n't\b|\bnon-|不(?!仅|但|过|超|少|低|同|断|久)|无法"
)
_QUALIFIED = re.compile(
    r"\b(?:if|unless|only|except|without|until|when|whether|after|before|once|than|rather|instead|yet)\b|\?|如果|除|只|仅|才|若|[前后]|否"
)
_COMPLETED = re.compile(r"\b(?:has|have|'ve|was|were|successfully)\b|已|成功")
_SETBACK = re.compile(
    r"\b(?:reject|den[iy]|declin|refus|fail|timed? out|error|problem|issue\b|wrong|sorry|unfortunately|stopp|block|turned down|pending|await)"
    r"|拒|驳|失败|超时|错|抱歉|待"
)


def reversed_by(statement: str, texts: Sequence[Text]) -> str | None:
    """The evidence's clause that has all of this statement's words and the opposite sign, if none agrees."""
    terms = content_terms(statement)
    if len(terms) < _FEWEST_TERMS or _QUALIFIED.search(statement):
        return None
    negated = _DIRECT_NOT.search(statement) is not None
    if not negated and is_negated(statement):
        return None
    opposite = None
    for text in texts:
        if not terms <= text.terms or not (negated or is_negated(text.lowered)):
            continue
        for sentence in _sentences_with(text, max(sorted(terms), key=len)):
            whole = text.lowered[slice(*sentence)]
            if not terms <= content_terms(whole):
                continue
            clauses = (text.lowered[start:end] for start, end in text.clauses(sentence))
            clause = next((clause for clause in clauses if terms <= content_terms(clause)), "")
            if not (not is_negated(whole) if negated else _DIRECT_NOT.search(clause)):
                return None
            # With more than a word or so to spare, the evidence may be speaking of a special case.
            spare = len(content_terms(clause)) - len(terms)
            if clause and spare <= (1 if clause.isascii() else 2) and not _QUALIFIED.search(whole):
                opposite = text.raw[slice(*sentence)].strip()
    return opposite


def _sentences_with(text: Text, term: str) -> Iterator[Range]:
    root = term[:-1] if term.isascii() else term
    found = (sentence for sentence in text.sentences if text.lowered.find(root, *sentence) >= 0)
    return (sentence for sentence, _ in zip(found, range(_MOST_PLACES), strict=False))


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
