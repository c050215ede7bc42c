"""A record's status, against the one that the answer gives it.

Grammar cannot tell a changed status ("delivered") from a reworded one ("dispatched"), so only the stages
below are compared. No word here stands for another, and a status that is not here is never an error.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.grounds import Grounds
from turnrail.audit.evidence.sources import Field
from turnrail.audit.facts.records import Clause
from turnrail.audit.language.text import is_negated, key_words, stem

# A record is at one stage of a line at a time.
_LIFECYCLES = [
    frozenset(line.split())
    for line in (
        "pending shipped delivered cancelled refunded",
        "processing shipped delivered cancelled refunded",
        "shipped delivered returned",
        "pending paid failed cancelled refunded",
        "unpaid paid",
        "overdue paid",
        "pending approved rejected cancelled",
        "active suspended expired cancelled",
        "open closed",
        "待发货 已发货 已签收 已取消 已退货 已退款",
        "待付款 已付款 已取消 已退款",
        "待审批 已批准 已驳回 已取消",
    )
]
_STAGES = frozenset().union(*_LIFECYCLES)
_ENGLISH = "|".join(sorted(stage for stage in _STAGES if stage.isascii()))
_CHINESE = "|".join(sorted({stage[1:] for stage in _STAGES if not stage.isascii()}))
# "Was paid by card" says how, and not whether.
_STATED = re.compile(
    r"(?:\b(?:has|have|was|were|is|as)|'s|'ve|:)(?P<not>n't| not)?"
    r"(?: (?:yet|been|now|already|still|\w+ly))*[ *\"]+"
    rf"(?P<english>{_ENGLISH}|canceled)\b(?! (?:by|with|using|via)\b)"
    rf"|(?P<mark>[已待未])经?被?(?P<chinese>{_CHINESE})"
)
_REACH = 200
_SUPPOSED = re.compile(r"\b(?:if|whether|once|when|until|unless|after|before|will|would)\b|如果|若|一旦")


def _stage(content: object) -> str:
    return str(content).lower().replace("canceled", "cancelled")


class Statuses:
    def __init__(self, draft: Draft, grounds: Grounds) -> None:
        self._draft, self._grounds = draft, grounds
        self._fields = [field for field in grounds.found.fields if _stage(field.content) in _STAGES]

    def misstated(self, clause: Clause) -> Iterator[Field]:
        """The fields whose status the clause denies, or gives as another."""
        lowered = self._draft.text.lowered
        if not self._fields or lowered[clause.sentence[1] - 1] in "?？":
            return
        for found in _STATED.finditer(lowered, *clause.range):
            lead = lowered[max(clause.sentence[0], found.start() - _REACH) : found.start()]
            said = _stage(found["english"] or found["mark"].replace("未", "已") + found["chinese"])
            # Some next step is always pending.
            if _SUPPOSED.search(lead) or is_negated(lead) or (said == "pending" and "status" not in lead):
                continue
            stages = frozenset().union(*(line for line in _LIFECYCLES if said in line))
            own = [field for field in clause.subject.own(self._fields) if _stage(field.content) in stages]
            if own and self._is_wrong(found, said, {_stage(field.content) for field in own}, clause):
                yield own[0]

    def _is_wrong(self, found: re.Match[str], said: str, held: set[str], clause: Clause) -> bool:
        lowered = self._draft.text.lowered
        if found["not"] or found["mark"] == "未":
            return held == {said} and not self._is_named(said, lowered[found.end() : found.end() + _REACH])
        if said in held or self._is_named(said, self._elsewhere):
            return False
        # "It was shipped, and has been delivered" tells the history of a delivered order.
        rest = (lowered[slice(*clause.range)] if self._differ else lowered).replace(found[0], "")
        return not any(self._is_named(stage, rest) for stage in held)

    @staticmethod
    def _is_named(stage: str, lowered: str) -> bool:
        return (stem(stage) if stage.isascii() else stage[1:]) in lowered

    @cached_property
    def _differ(self) -> bool:
        return len({_stage(field.content) for field in self._fields}) > 1

    @cached_property
    def _elsewhere(self) -> str:
        """What could make another stage true: a field such as `shipped_at`, a note, or a call that acted."""
        fields = self._grounds.found.fields
        wording = [field.key for field in fields if field.content and _STAGES & set(key_words(field.key))]
        wording += (str(field.content) for field in fields if _stage(field.content) not in _STAGES)
        wording += (call.tool for call in self._grounds.case.envelopes if call.changed_world)
        return " ".join(wording).lower()
