"""A number that is given its neighbour's name, as when an answer calls the shipping "the tax"."""

import re

from turnrail.audit.draft import Draft
from turnrail.audit.evidence.sources import Entry
from turnrail.audit.language.text import content_terms
from turnrail.audit.values.units import UNITS, name_terms
from turnrail.audit.values.value import Value

# The words that name the value which follows: "the tax is", "Tax:", 税费为.
_LABEL = re.compile(
    r"(?:^|[,.;(|，。；`*-] ?|\b(?:the|your|its|a|an|and|with) )([a-z]+(?: (?!and |or |plus )[a-z]+)?"
    r"|[\u4e00-\u9fff]{2,8}?)[`*]*"
    r"(?: (?:is|was|are|were|of|comes to)|:|：| =|为|是|(?= ))[ *]*$",
    re.MULTILINE,
)


def mislabelled(draft: Draft, value: Value, entry: Entry) -> str | None:
    """The neighbouring field that the answer is at odds with, if any."""
    own = entry.field
    if own is None or own.key not in own.owner or (entry.text and len(entry.text.raw) > 40):
        return None
    currency = UNITS.get(str(own.owner.get("currency")).lower())
    if currency and value.unit and value.unit.currency and not value.unit.fits(currency):
        return f"currency: {own.owner['currency']}"
    found = _LABEL.search(draft.text.lowered, max(0, value.start - 48), value.start)
    label = content_terms(found[1]) if found else None
    if not label or label & name_terms(own.key):
        return None
    for key, content in own.owner.items():
        if _alike(content, own.content) and label <= name_terms(str(key)):
            return f"{key}: {content}"
    return None


def _alike(first: object, second: object) -> bool:
    if isinstance(first, str) and isinstance(second, str):
        return re.sub(r"\d", "0", first) == re.sub(r"\d", "0", second)
    return all(isinstance(each, int | float) and not isinstance(each, bool) for each in (first, second))
