"""The parts of an answer that assert something, told from the rest by grammar.

Questions, requests, wishes, offers and what the speaker says of its own knowledge assert nothing that
evidence could support.
"""

import re
from collections.abc import Iterator

from turnrail.audit.stopwords import CHINESE_SOURCES, SOURCES
from turnrail.audit.text import Range, Text, is_negated, words

# A turn of thought starts a new statement, so that a refusal cannot shelter a claim.
_TURN = re.compile(
    r", (?:but|however|though|although|so|and (?=[Ii]\b))|; | but (?!not\b)|(?<=confirm) that |(?<=[Nn]ote) that "
    r"| [—–] |[，；](?=但|不过|然而|所以|请|建议|如|祝|您可以|你可以|我)"
)
_PREAMBLE = (
    r"[\W\d_]*(?:(?:hello|hi|hey|sure|of course|okay|ok|yes|no|well|sorry|i'm sorry|i am sorry|unfortunately|however"
    r"|otherwise|alternatively|also|and|but|so|just|in the meantime|for [^,]{1,60}|to [^,]{1,60})\b\W*){0,3}"
)
_ASIDE = re.compile(
    _PREAMBLE
    + r"(?:please(?! note| be aware)|kindly|let me|let us know|feel free|do(?:n't| not) hesitate|thanks|thank you"
    r"|have an? \w+ (?:day|evening|week|weekend|night|trip|one|rest)|(?:nice|good|glad|happy|pleased|sorry) (?:to|for|about)"
    r"|welcome|(?:hello|hi|hey|dear) \w+\W*$|my (?:name|apolog)|as an? (?:ai|assistant|language)"
    r"|you(?: may| might|'ll)(?: also)? (?:want|wish|like|need) to (?:ask|contact|check|reach|consult|try)"
    r"|(?:you (?:can|could|may|might|should)(?: also)? |try )(?:try|ask|contact|reach|consult|check|rephras)"
    r"|(?:contact|ask|consult|reach out)\b"
    r"|if (?:you|there)[^,]{0,120}, (?:please|just|let|feel|i\b|do|you can (?:ask|contact|reach)|contact|ask|reach)"
    r"|i(?:'d|'ll| can| could| would| will| need| recommend| suggest| hope| apologi[sz]e| understand| appreciate)\b(?! confirm| tell you| say)"
    r"|i(?:'m| am)(?: so| very| really| just| only| always| doing)? (?:an?|your|the|here|glad|happy|sorry|fine|well|good|great|ready)\b(?!,))"
    r"|[\W\d]*(?:(?:您好|你好|好的|抱歉|很抱歉|不过|但是?|所以)\W*){0,2}"
    r"(?:请(?!注意)|祝|欢迎|感谢|谢谢|建议|麻烦|希望|很高兴|如[果有需还].{0,40}(?:请|欢迎|随时|我)|[您你]可以(?:联系|咨询|尝试|换)"
    r"|我(?:是|可以|能|会|很|在|需要|建议|理解))"
)
_UNKNOWING = re.compile(rf"\bi\b(?! think| believe)|\b(?:unable|question)\b|我(?!们)|无法|{CHINESE_SOURCES}")
_INQUIRY = re.compile(r"[?？]\W*$|[吗呢么]\W*$")
_QUESTION_OPENING = re.compile(
    r"\W*(?:what|when|where|who|why|how|which|is|are|was|were|do|does|did|can|could|will|would|should|may|has|have)\b"
    r"|.*(?:是否|是不是|能不能|有没有|可不可以|多少|多久|什么|怎么|哪)"
)
_PLAIN_SOURCES = SOURCES - {
    "covered",
    "provided",
    "given",
    "data",
    "base",
    "text",
    "records",
    "record",
    "listed",
}


def statements(text: Text, code: list[Range]) -> Iterator[Range]:
    blocks = iter([block for block in code if text.raw.startswith("```", block[0])])
    block = next(blocks, None)
    for start, end in text.sentences:
        while block and block[1] <= start:
            block = next(blocks, None)
        if (block and block[0] < end) or _INQUIRY.search(text.raw, max(start, end - 8), end):
            continue
        for turn in (*_TURN.finditer(text.raw, start, end), None):
            stop = turn.start() if turn else end
            if not _is_aside(text.lowered[start:stop]):
                yield start, stop
            start = turn.end() if turn else end


def _is_aside(lowered: str) -> bool:
    if _ASIDE.match(lowered):
        return True
    return is_negated(lowered) and bool(
        _UNKNOWING.search(lowered) or not _PLAIN_SOURCES.isdisjoint(words(lowered))
    )


def is_question(lowered: str) -> bool:
    return bool(_INQUIRY.search(lowered[-8:]) or _QUESTION_OPENING.match(lowered))
