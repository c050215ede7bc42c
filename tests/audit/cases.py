"""Builds the cases that the engine would hand to the auditor."""

from turnrail.audit.auditor import untraced
from turnrail.audit.case import Case
from turnrail.audit.review import review
from turnrail.core.calls import CallStatus, Envelope
from turnrail.core.evidence import Evidence
from turnrail.core.setup import AuditSettings
from turnrail.nodes.numbering import evidence_of


def found(*passages):
    return {
        "evidence": [
            Evidence(source=f"page-{'abc'[n]}.md", text=text, number=n + 1) for n, text in enumerate(passages)
        ]
    }


def called(tool, args, result=None, status=CallStatus.OK, **details):
    envelope = Envelope(id="call", tool=tool, args=args, result=result, status=status, **details)
    return {"evidence": evidence_of(envelope), "envelopes": [envelope]}


async def verdict(answer, claims="lexical", **case):
    return await review(Case(answer, **case), AuditSettings(claims=claims), None, untraced)


async def codes(answer, claims="lexical", **case):
    return [issue.code for issue in (await verdict(answer, claims, **case)).issues]
