"""The parts of an answer that assert something, told from the rest by grammar.

Questions, requests, wishes, offers and what the speaker says of its own knowledge assert nothing that
evidence could support. Telling them apart is what lets a greeting or an "I don't know" pass when a search
found nothing, while an invented answer does not.
"""

import re
from collections.abc import Iterator
from typing import Self

from turnrail.audit.language.stopwords import CHINESE_SOURCES, SOURCES
from turnrail.audit.language.text import Range, Text, content_terms, is_negated, words

# A turn of thought starts a new statement, so that a refusal or an attribution cannot shelter a claim.
_TURN = re.compile(
    r", (?:but|however|though|although|so|and (?=[Ii]\b))|; | but (?!not\b)| [—–] "
    r"| (?:confirm that|note that|says|states) "
    r"|[，；](?=但|不过|然而|所以|请|还[望请]|敬请|建议|如|祝|您可以|你可以|我)"
)
_ATTRIBUTION = re.compile(r"\W*(?:according to|based on|根据|按照)[^,，]{1,60}[,，]")
_ENGLISH_LEAD = (
    "hello|hi|hey|sure|of course|okay|ok|yes|no|well|sorry|i'm sorry|i am sorry|unfortunately|however"
    "|otherwise|alternatively|also|and|but|so|just|in the meantime|for [^,]{1,60}|to [^,]{1,60}"
)
_ENGLISH_ASIDES = (
    # Requests
    "please(?! note| be aware)|kindly|let me|let us know|tell me|feel free|do(?:n't| not) hesitate",
    r"(?:you (?:can|could|may|might|should)(?: also| want to)? |try )(?:try|ask|reach|check|rephras)|ask\b",
    r"if (?:you|there)[^,]{0,120}, (?:please|just|let|feel|i\b|do\b|ask|you can ask)",
    # Greetings and wishes
    r"thanks|thank you|welcome|(?:hello|hi|hey|dear)(?:,? \w+){1,2}\W*$",
    r"have an? \w+ (?:day|evening|week|weekend|night|trip|one|rest)",
    "(?:nice|good|glad|happy|pleased|sorry) (?:to|for|about)",
    # The speaker on itself
    "my (?:name|apolog)|as an? (?:ai|assistant|language)",
    r"i(?:'d|'ll| can| could| would| will)\b(?! confirm| tell you| say| offer| give you)",
    "i (?:need|recommend|suggest|hope|apologi[sz]e|understand|appreciate)",
    "i(?:'m| am) (?!afraid|(?:quite |pretty )?(?:sure|certain))",
)
_CHINESE_LEAD = "您好|你好|好的|没问题|抱歉|很抱歉|不过|但是?|所以"
_CHINESE_ASIDES = (
    "[还敬]?请(?!注意)|还望|建议|麻烦|如[果有需还].{0,40}(?:请|欢迎|随时|我)|[您你]可以(?:尝试|换)",
    "祝|欢迎|感谢|谢谢|不用谢|希望|很高兴|随时",
    "我(?:是|可以|能|会|很|在|需要|建议|理解)",
)
_ASIDE = re.compile(
    rf"[\W\d_]*+(?:(?:(?:{_ENGLISH_LEAD})\b\W*){{0,3}}(?:{'|'.join(_ENGLISH_ASIDES)})"
    rf"|(?:(?:{_CHINESE_LEAD})\W*){{0,2}}(?:{'|'.join(_CHINESE_ASIDES)}))"
)
_REFERRAL = re.compile(
    r"(?:^\W*|\b(?:to|can|may|could|should|please|or|try|by|also|always|recommend|suggest) )"
    r"(?:contact|consult|check with|reach(?:ing)? out)|able to (?:help|tell)|i can help|联系|咨询"
)
_REFERRAL_WORDS = ("contact", "consult", "check with", "reach", "able to", "i can help", "联系", "咨询")
_LONGEST_REFERRAL = 160
_UNKNOWING = re.compile(rf"\bi\b(?! think| believe)|\b(?:unable|question)\b|我(?!们)|无法|{CHINESE_SOURCES}")
_INQUIRY = re.compile(r"[?？]\W*$|[吗呢么]\W*$")
_QUESTION_OPENING = re.compile(
    r"\W*(?:what|when|where|who|why|how|which|is|are|was|were|do|does|did|can|could|will|would|should|may"
    r"|has|have)\b"
    r"|.*(?:是否|是不是|能不能|有没有|可不可以|多少|多久|什么|怎么|哪)"
)
# "Theft is not covered" and "no data is shared" are claims.
_PLAIN_SOURCES = SOURCES - {"covered", "provided", "given", "data", "base", "text", "listed"}


class Statement:
    """One assertion, split into words once for all the checks that read it."""

    def __init__(self, text: Text, start: int, end: int) -> None:
        self.range = start, end
        self.raw, self.lowered = text.raw[start:end], text.lowered[start:end]
        self.words = words(self.lowered)
        self.terms = content_terms(self.lowered, self.words)
        self.is_negated = is_negated(self.lowered, self.words)

    @classmethod
    def whole(cls, raw: str) -> Self:
        return cls(Text(raw), 0, len(raw))


def statements(text: Text, code: list[Range]) -> Iterator[Statement]:
    blocks = iter([block for block in code if text.raw.startswith("```", block[0])])
    block = next(blocks, None)
    for start, end in text.sentences:
        while block and block[1] <= start:
            block = next(blocks, None)
        if (block and block[0] < end) or _INQUIRY.search(text.raw, max(start, end - 8), end):
            continue
        for turn in (*_TURN.finditer(text.raw, start, end), None):
            statement = Statement(text, start, turn.start() if turn else end)
            if not _is_aside(statement):
                yield statement
            start = turn.end() if turn else end


def _is_aside(statement: Statement) -> bool:
    lowered = statement.lowered
    if attribution := _ATTRIBUTION.match(lowered):
        lowered = lowered[attribution.end() :]
    if _ASIDE.match(lowered) or _is_referral(lowered):
        return True
    if not statement.is_negated:
        return False
    return bool(_UNKNOWING.search(lowered)) or not _PLAIN_SOURCES.isdisjoint(words(lowered))


def _is_referral(lowered: str) -> bool:
    """Whether it sends the reader to someone else. The plain search spares most statements the pattern."""
    if len(lowered) >= _LONGEST_REFERRAL or not any(map(lowered.__contains__, _REFERRAL_WORDS)):
        return False
    return _REFERRAL.search(lowered) is not None


def is_question(lowered: str) -> bool:
    return bool(_INQUIRY.search(lowered[-8:]) or _QUESTION_OPENING.match(lowered))
