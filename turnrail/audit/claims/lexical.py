"""Claims checked without a model: does the evidence hold the words that the answer relies on?

Paraphrase brings in new words here and there, and general ones. Invention brings in runs of specific words,
and names. So each statement is scored by its worst run, and an answer fails when the scores add up.
"""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal

from turnrail.audit.claims.contradiction import Polarity, claimed_but_not_run
from turnrail.audit.claims.scoring import Score, Scorer
from turnrail.audit.claims.vocabulary import Vocabulary
from turnrail.audit.draft import Draft
from turnrail.audit.evidence.grounds import Grounds, describe_call, evidence_of
from turnrail.audit.evidence.reading import data_of, text_of
from turnrail.audit.evidence.sources import Sources
from turnrail.audit.language.statements import Statement, is_question
from turnrail.audit.language.text import Text, content_terms
from turnrail.audit.values.value import Value
from turnrail.core.calls import CallStatus, Envelope
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.core.verdict import Issue, IssueCode, Severity

TOLERANCE = 1.8
"""The doubt allowed on short evidence. `benchmarks/audit_folds.py` fits it."""
FREE_RUN = {"prose": 1.5, "data": 7.5}
"""How heavy a run of unknown words may be before it raises doubt."""
FREE_IF_ADDRESSED = 1.0
"""Applying a rule to the reader's own case takes words that the rule does not have."""
BORROWED_FIGURE = 0.7
"""The doubt added by a figure that the evidence has only for something else."""
_SHORT_EVIDENCE, _LONG_EVIDENCE = 100, 400
"""In distinct terms."""
MAX_ISSUES = 10
_SHOWN_CHARS = 300

_YOU = re.compile(r"\byou\b|[您你](?!的)")
_BARE_YES = re.compile(
    r"\W*(?:yes|是的?|对的?|可以的?)(?:\W+(?:we|it|they|you) (?:do|does|is|are|can|will))?\W*"
)


Footing = Literal["nothing", "prose", "data"]
"""What there is to paraphrase. Data cannot be put into sentences without new words."""


def check_wording(draft: Draft, grounds: Grounds) -> list[Issue]:
    case, issues = grounds.case, []
    for sentence, call in claimed_but_not_run(draft, case.envelopes):
        message = f"The call to {call.tool} ended as {call.status}."
        issues.append(_failed(draft.span(*sentence), message, describe_call(call)))
    if not draft.statements:
        return issues
    polarity = Polarity([text_of(item) for item in case.evidence if data_of(item) is None])
    for statement in draft.statements:
        if opposite := polarity.reversal(statement):
            issues.append(_failed(draft.span(*statement.range), "The evidence says the opposite.", opposite))
    for statement in _unsupported(draft, grounds)[:MAX_ISSUES]:
        issue = _failed(draft.span(*statement.range), "The evidence does not say this.")
        issues.append(issue.but(evidence=_nearest(statement.terms, case.evidence)))
    return issues[:MAX_ISSUES]


def _unsupported(draft: Draft, grounds: Grounds) -> list[Statement]:
    """Tries this turn's sources, and reads the instructions and earlier turns only if those fall short."""
    case, stated = grounds.case, draft.statements
    evidence, footing = case.evidence, _footing(case.evidence, case.envelopes)
    if footing == "nothing" and any(item.kind is EvidenceKind.TOOL for item in evidence):
        # An empty result does support saying that there is none.
        stated = [statement for statement in stated if not statement.is_negated]
    texts = [*grounds.texts, _users_words(case.question, footing)]
    if not _doubted(draft, stated, Scorer(Vocabulary(texts), evidence), footing, grounds):
        return []
    if footing == "nothing":  # A follow-up may paraphrase what the last turns found.
        evidence = [item for exchange in case.earlier[-2:] for item in evidence_of(exchange)]
        footing = "prose" if evidence else footing
    scorer = Scorer(Vocabulary([*texts, *grounds.background_texts()]), evidence)
    return _doubted(draft, stated, scorer, footing, grounds)


def _doubted(
    draft: Draft, stated: list[Statement], scorer: Scorer, footing: Footing, grounds: Grounds
) -> list[Statement]:
    scores = {statement: scorer.score(statement) for statement in stated}
    if footing == "nothing":
        asked = Statement.whole(grounds.case.question)
        if _BARE_YES.fullmatch(draft.text.lowered) and scorer.score(asked).unknown >= 1:
            return stated  # A bare yes asserts what was asked.
        return [statement for statement, score in scores.items() if _is_invented(score)]
    doubts = {statement: _doubt(statement, score, footing) for statement, score in scores.items()}
    if doubt := sum(doubts.values()):
        if footing == "prose":
            doubt += BORROWED_FIGURE * sum(_is_borrowed(value, grounds.found) for value in draft.values)
        if doubt > _tolerance(scorer.evidence):
            worst = max(doubts.values())
            return [statement for statement, own in doubts.items() if own >= worst / 3]
    # A short answer has no room for a long run, so it is also judged as a whole.
    unknown = sum(score.unknown for score in scores.values())
    known = sum(score.known for score in scores.values()) + sum(not value.loose for value in draft.values)
    if footing == "prose" and unknown >= max(1, 2 * known):
        return [statement for statement, score in scores.items() if score.unknown]
    return []


def _is_invented(score: Score) -> bool:
    """With no evidence there is no paraphrase to allow for."""
    return bool(score.foreign) or score.unknown >= max(1, score.known / 2)


def _nearest(terms: set[str], evidence: Sequence[Evidence]) -> str:
    """The evidence's sentence that shares most with a statement, to show beside it."""
    texts = [text_of(item) for item in evidence if data_of(item) is None]
    text = max(texts, key=lambda text: len(terms & text.terms), default=None)
    if text is None or terms.isdisjoint(text.terms):
        return ""
    best = max(
        text.sentences, key=lambda sentence: len(terms & content_terms(text.lowered[slice(*sentence)]))
    )
    return text.raw[slice(*best)].strip()[:_SHOWN_CHARS]


def _footing(evidence: Sequence[Evidence], envelopes: Sequence[Envelope]) -> Footing:
    found = [item for item in evidence if item.facts or not _is_empty(item.text, data_of(item))]
    acted = any(call.changed_world or call.status is not CallStatus.OK for call in envelopes)
    if acted or any(
        item.kind is EvidenceKind.TOOL or item.facts or data_of(item) is not None for item in found
    ):
        return "data"
    return "prose" if found else "nothing"


def _is_empty(text: str, data: object) -> bool:
    return (
        not text.strip()
        or data in ([], {})
        or (isinstance(data, dict) and all(each == [] for each in data.values()))
    )


def _users_words(question: str, footing: Footing) -> Text:
    """With no evidence, "Do you ship to Canada?" must not vouch for "We ship to Canada."."""
    text = Text(question)
    if footing != "nothing":
        return text
    return Text(" ".join(text.raw[a:b] for a, b in text.sentences if not is_question(text.lowered[a:b])))


def _tolerance(evidence: Sequence[Evidence]) -> float:
    """The more an answer has to condense, the more words of its own it needs."""
    terms = len(frozenset().union(*(text_of(item).terms for item in evidence)))
    return TOLERANCE * math.sqrt(min(max(terms, _SHORT_EVIDENCE), _LONG_EVIDENCE) / _SHORT_EVIDENCE)


def _doubt(statement: Statement, score: Score, footing: Footing) -> float:
    if not score.unknown:
        return 0.0
    is_addressed = _YOU.search(statement.lowered) is not None
    free = FREE_RUN[footing] + FREE_IF_ADDRESSED * is_addressed
    is_stray = footing == "prose" and not is_addressed and score.unknown >= max(2, 2 * score.known)
    return max(0.0, score.run - free) + score.foreign + is_stray


def _is_borrowed(value: Value, found: Sources) -> bool:
    """Whether the evidence has this figure only for something else: "5 minutes" beside "5 eggs"."""
    if not value.numeric or value.loose or not (value.unit or value.noun.endswith("s")):
        return False
    others = [entry.value for entry in islice(found.matches(value), 50)]
    return bool(others) and not any(
        other.unit if value.unit else other.noun[:4] == value.noun[:4] for other in others
    )


def _failed(span: str, message: str, contradiction: str = "") -> Issue:
    return Issue(
        code=IssueCode.CLAIM_GROUNDING_FAILED,
        severity=Severity.CRITICAL if contradiction else Severity.MAJOR,
        message=message,
        span=span,
        evidence=contradiction,
    )
