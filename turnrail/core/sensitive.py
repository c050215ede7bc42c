"""Where secrets and personal data are in a text.

Every pattern is linear: it starts at a literal or at the start of a run, and its repeats are
possessive or bounded. No match splits a JSON escape or takes the quote that ends a JSON string.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

PERSONAL = frozenset({"email", "phone", "card", "personal"})


class Find(NamedTuple):
    start: int
    end: int
    kind: str
    by_context: bool = False
    """Only its surroundings give it away, so it must be remembered to be found elsewhere."""


_KEY_ENDINGS = {
    "password": r"pass_?(?:word|wd|phrase|code)s?|(?<![a-z])(?:pin|cvv2?|cvc|otp|pwd)|_pass|密码|口令|验证码",
    "secret": r"secrets?|token|(?:api|access|account|app|auth|client|encryption|license|master|private|secret"
    r"|shared|signing|subscription)_?keys?|(?:access|refresh|auth|api)_tokens|key_base|authorization"
    r"|cookies?|credentials?|connection_string|(?<![a-z])(?:auth|dsn|jwt)|密钥|令牌",
    "phone": r"(?<![a-z])(?:phone|telephone|mobile|tel)(?:_?number|_no)?|电话|手机号码?",
    "card": r"card_?(?:number|no)|credit_?card|卡号",
    "personal": r"(?<![a-z])(?:ssn|iban|passport(?:_number|_no)?|national_id)|身份证号?",
}

# Issuers' prefixes, each with the least that must follow it.
_TOKENS = (
    r"sk-(?=[\w-]{0,40}[A-Z0-9])[\w-]{16}",
    r"[sr]k_(?:live|test)_\w{10}",
    r"(?:whsec|gh[pousr]|github_pat|gsk|hf|r8|npm|shp(?:at|ca|pa|ss)|do[opr]_v1|lin_api|lsv2|ntn|sbp|pcsk"
    r"|glsa|sntry[su]|figd)_(?=\w{0,40}[A-Z0-9])\w{20}",
    r"(?:gl(?:pat|rt|dt|ptt)|xox[abeoprs]|xapp|xai|pplx|tvly|nvapi|pypi|sq0(?:atp|csp)|GOCSPX|PMAK|xkeysib)"
    r"-(?=[\w-]{0,40}[A-Z0-9])[\w-]{16}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    r"(?:LTAI|AKID)[A-Za-z0-9]{12}",
    r"AIza[\w-]{30}",
    r"EAA[A-Za-z0-9]{60}",
    r"(?:ya29|hv[sb]|dp\.(?:pt|st))\.[\w.-]{19}[\w-]",
    r"SG\.[\w-]{16,64}+\.[\w-]{16}",
    r"(?:SK|dapi|key-)[0-9a-f]{32}",
    r"[0-9a-f]{32}-us\d",
    r"AGE-SECRET-KEY-1\w{20}",
    r"(?:bot)?\d{8,10}:AA[\w-]{30}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.",
    r"[MNO][\w-]{23,27}+\.[\w-]{6}\.[\w-]{27}",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}+",
    r"discord(?:app)?\.com/api/webhooks/\d++/[\w-]{20}",
)

_NOT_CLOSING = r"(?!\s*+(?:[,:}\]]|\Z))"
_BARE = r"""(?:(?![&;,][\w ]{1,30}=|</)[^\s"'`\\，。；]|\\++[^\s"'\\])++"""
_VALUE = (
    r'"(?P<a>(?:[^"\\\n]|\\.)*+)'
    r'|\\"(?P<b>(?:[^"\\\n]|\\[^"\\]|\\\\(?:\\.|[^"\\]))*+)'
    r'|\\{3,}+"(?P<c>[^"\\\n]*+)'
    rf"""|b?'(?P<d>(?:[^'"\\\n]|\\.|"{_NOT_CLOSING})*+)"""
    r"|`(?P<e>[^`\"\\\n]*+)"
)
_ASSIGNMENT = (
    r"(?<![\w-])(?P<key>(?:(?i:api|access|secret|private|card|phone) )?[\w-]++)"
    r"""(?P<quoted>\\*+["'])?\*{0,2}[ \t]{0,8}(?P<sign>=>|:=|[:=：])(?:\*\* )?[ \t]{0,8}"""
)
_NOT_DIGITS = r"(?![\w]|[.,-]\d)"
_BASE64_RUN = r"(?<![\w+/-])(?!(?<=\w\.)[a-z]{2,12}/)[\w+/-]{40,}+={0,2}"

_POSITIONS = "page|sync|delta|skip|scroll|resume|resumption|forward|backward"
_PAGING_LABEL = (
    rf"(?:(?i:(?:next|prev|previous|start)[ _-]?(?:{_POSITIONS})|next|prev|previous|continuation|pagination)"
    # Only as a whole name, and not in capitals: `fb_page_token` and `SYNC_TOKEN` are credentials.
    rf"|(?:(?<![\w-])|(?<=%24))(?=.[a-z])(?i:{_POSITIONS}))[ _-]?(?i:token)"
)
_ID_LABEL = (
    r"(?<!(?i:session))(?<!(?i:session)[ _-])(?<!(?i:secret))(?<!(?i:secret)[ _-])"
    r"(?:(?<![A-Za-z])(?i:id|cursor|marker|etag|path)|(?<=[a-z])(?:Id|ID|Cursor|Marker|Path))s?"
    r"""|(?<![A-Za-z])(?:after|before|next|offset|continuation)(?=\\*+["'=])"""
)
_AFTER_LABEL = r"""(?: is)?[\\"'`*:=：> \t]{1,16}+"""


def _stack(newline: str, char: str) -> str:
    python = rf"Traceback \(most recent call last\):(?:{newline}  {char}*+)++"
    frame = rf"at (?:async |new )?[\w$.<>/]++ ?\({char}{{0,300}}?(?::\d++|Native Method|Unknown Source)\)"
    return rf"{python}|(?:{newline}(?:  ++|\t|\\t)(?:{frame}|at /[\w/.@-]++:\d++:\d++))++"


def _is_encoded(run: str) -> bool:
    """Base64 changes between cases and digits far more often than words, paths and hashes do."""
    if _pattern(r"[0-9a-f]{32}").search(run):
        return False
    if run.endswith("=") and len(run) % 4 == 0 and not run.islower():
        return True
    if run.islower() or run.isupper():
        return False
    changes = len(_pattern(r"[a-z](?=[A-Z0-9])|[A-Z](?=\d)|\d(?=[A-Za-z])").findall(run))
    return changes > len(run) * 0.22 or (len(run) >= 120 and run.isalnum())


def is_card(number: str) -> bool:
    """It has an issuer's prefix and length, and passes the Luhn check."""
    digits = number.replace(" ", "").replace("-", "")
    issuers = r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[045])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{14,17}"
    if not _pattern(issuers).fullmatch(digits):
        return False
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(doubled) + sum(map(int, digits[::-2]))) % 10 == 0


def _is_not_a_word(value: str) -> bool:
    return len(value) >= 4 and bool(_pattern(r"[0-9@#$%^&*_+=]|!.").search(value))


def _has_phone_length(value: str) -> bool:
    return 9 <= sum(char.isdigit() for char in value) <= 15


class _Rule(NamedTuple):
    kind: str
    pattern: str
    """With a group, that is the value and the rest is its context."""
    accepts: Callable[[str], bool] = bool
    raw: bool = False
    """It reads backslashes itself."""


_SECRET_RULES = (
    _Rule("secret", rf"(?<![\w-])(?:{'|'.join(_TOKENS)})[\w-]*+"),
    _Rule(
        "secret",
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w+/=\s:,.]|-(?!----))*+"
        r"(?:-----END [A-Z ]{0,50}-----)?",
    ),
    _Rule("secret", r"\b(?:[Bb]earer|BEARER) ++([\w.~+/-]{8,}+=*+)", lambda token: not token.isalpha()),
    _Rule("secret", r"(?i:authorization)[:=] ?[A-Za-z-]{3,20} ++([\w.~+/:-]{6,}+=*+)", _is_not_a_word),
    _Rule("secret", r"(?i:authorization)[:=] ?(?i:basic|bearer|token) ++([\w.~+/:-]++=*+)"),
    _Rule("secret", r"(?:Cookie|cookie): ?([\w.-]++=[^\s\"\\]*+(?: [\w.-]++=[^\s\"\\]*+)*+)"),
    _Rule("secret", r"[?&](?:key|sig|code|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([\w%.~+/=-]{16,}+)"),
    _Rule("password", r"""://[^\s/:@"\\]*+:((?:[^\s/@"\\]*+@(?=[^\s/@"\\]*+@))*+[^\s/@"\\]++)@"""),
    _Rule("password", r"""(?<!\S)(?:-u|--user) ['"]?[\w.@-]++:([^\s"'\\]++)"""),
    _Rule("password", r"""--(?:password|token|api-key|secret) ++(?!-)([^\s"'\\]++)"""),
    _Rule("password", r"""<(?i:password|secret|token|api_?key)>([^<"\\\n]++)</"""),
    _Rule(
        "password",
        r"(?:\b(?i:password|passcode|passphrase|api key|token|secret|pin|cvv) (?i:is|was|to):? "
        r"""|(?:密码|密钥|口令|验证码)[是为]? ?)(?:\\*+["'`](?![,:}\]]))?([!#-&(-\[\]-_a-~]++)""",
        _is_not_a_word,
    ),
    _Rule("encoded", _BASE64_RUN, _is_encoded),
    _Rule("stack", _stack(r"\r?\n", r"[^\r\n]"), raw=True),
    _Rule("stack", _stack(r"(?:\\r)?\\n", r'(?:[^"\\\n]|\\[^rn])'), raw=True),
)

_LOCAL_PART = r"[\w.%+\u00c0-\u024f-]"
_PERSONAL_RULES = (
    _Rule(
        "home",
        r"(?:(?<![\w.~-])|(?<=\\[nt]))(?:/(?:home|Users)/[\w.-]*\w|/root(?=/)"
        r"|[A-Za-z]:(?:\\++|/)Users(?:\\++|/)(?:[\w.-]++ (?=[\w.-]++\\[^\"nt]))?[^\s\\/\"':*?<>|,;]++)",
        raw=True,
    ),
    _Rule(
        "email",
        rf"(?<!{_LOCAL_PART}){_LOCAL_PART}++@(?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}+",
        lambda address: not address.endswith((".png", ".jpg", ".svg", ".webp")),
    ),
    _Rule(
        "card",
        r"(?<![\w#-])(?<!\d\.)(?:\d{14,19}|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{4}(?:[ -]\d{4}){3})" + _NOT_DIGITS,
        is_card,
    ),
    _Rule("card", r"(?<![\w#-])62\d\d(?: \d{4}){3} \d{3}" + _NOT_DIGITS, is_card),
    _Rule(
        "phone",
        r"(?<![\w+])\+[1-9]\d{0,14}+(?!\.\d\d?\b(?!\.))(?:[ .-]?\(\d{1,4}\)\d{0,8}+)?(?:[ .-]\d{1,11}+){0,5}",
        _has_phone_length,
    ),
    _Rule(
        "phone",
        r"(?<![\w#$€£¥+-])(?<!\d[.,])(?:(?:1[ .-])?(?:\(\d{3}\) ?|[2-9]\d\d[.-])\d{3}[ .-]\d{4}"
        r"|[2-9]\d\d \d{3} \d{4}|1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0[1-9]\d{1,3}[ -](?:\d{3,4} \d{4}|\d{6,8}))"
        + _NOT_DIGITS,
        _has_phone_length,
    ),
)


@cache
def _pattern(source: str, flags: int = re.ASCII) -> re.Pattern[str]:
    # ASCII word boundaries, because Chinese puts no space before a key or an address.
    return re.compile(source, flags)


def key_kind(key: str) -> str | None:
    """What a key such as `dbPassword` or `X-Api-Key` holds. `input_tokens` holds nothing sensitive."""
    return _ending_kind(key[-40:])


@lru_cache(maxsize=4096)
def _ending_kind(key: str) -> str | None:
    words = _pattern(r"(?<=[a-z])(?=[A-Z])|[ .-]").sub("_", key).lower()
    for kind, endings in _KEY_ENDINGS.items():
        if _pattern(rf"(?:{endings})(?:_(?:hash|value|header|confirmation)|_?\d)?$").search(words):
            return kind
    return None


def fits(kind: str, value: str) -> bool:
    """Whether a value can be what its key says: `"phone": "Pixel 9"` is a product."""
    return kind not in PERSONAL or sum(char.isdigit() for char in value) >= 6


def order_numbers(text: str) -> list[str]:
    """Numbers that are labelled as an order's, however much they look like a phone or a card."""
    label = r"(?i:order|invoice|tracking|订单|单号)(?i:[ _-]?(?:id|number|no\.?|号))?"
    return _pattern(label + r"""[\\"':：#= ]{0,8}(\d[\d-]{8,22}\d)""").findall(text)


def is_paging_key(key: str) -> bool:
    """Whether a key such as `nextPageToken` holds a place in a listing, which grants nothing."""
    return bool(_pattern(rf"{_PAGING_LABEL}\Z").search(key[-40:]))


def follows_paging_label(text: str, start: int) -> bool:
    label = _pattern(rf"{_PAGING_LABEL}{_AFTER_LABEL}\Z")
    return bool(label.search(_without_escapes(text[max(0, start - 64) : start])))


def handles(text: str) -> Iterator[str]:
    """The runs that look like base64 and are an id, a cursor, or part of an address or a path."""
    labelled = rf"""(?:{_PAGING_LABEL}|{_ID_LABEL}){_AFTER_LABEL}([^\s"'<>,;&]++)"""
    located = r"""((?:(?:https?|file):/|/home|/Users|/root)/[^\s"'<>]++)"""
    plain = _without_escapes(text)
    if _pattern(_BASE64_RUN).search(plain):
        for pattern in (labelled, located):
            for value in _pattern(pattern).findall(plain):
                yield from _pattern(_BASE64_RUN).findall(value)


def find(text: str, *, personal: bool, context_only: bool = False) -> Iterator[Find]:
    """The personal data in `text`, or else its secrets. Finds may overlap."""
    # Most strings of a record are a name or an id, too short and plain for any rule.
    if _pattern(r"[a-z_]{0,17}|[a-z0-9]{0,10}|[a-z][a-z0-9]{0,19}").fullmatch(text):
        return
    plain = _without_escapes(text)
    for rule in _PERSONAL_RULES if personal else _SECRET_RULES:
        pattern = _pattern(rule.pattern)
        if context_only and not pattern.groups:
            continue
        for match in pattern.finditer(text if rule.raw else plain):
            value = _trimmed(match[1]) if pattern.groups else match[0]
            if value and rule.accepts(value):
                start = match.start(pattern.groups)
                yield Find(start, start + len(value), rule.kind, bool(pattern.groups))
    yield from _assignments(text, plain, personal)


def _without_escapes(text: str) -> str:
    """In JSON text `\\n` parts two words. Blanks of the same length keep every offset."""
    if "\\" not in text:
        return text
    escapes = _pattern(r"(?<!\\)\\++(?:[nrt]|u[0-9a-fA-F]{4})")
    return escapes.sub(lambda escape: ("\ufffd" if "u" in escape[0] else "\n") * len(escape[0]), text)


def _trimmed(value: str) -> str:
    return value.rstrip(".,;:)]}>")


def _assignments(text: str, plain: str, personal: bool) -> Iterator[Find]:
    """Values after a sensitive key, as JSON, YAML, a query string, a header or a repr writes them."""
    position = 0
    while match := _pattern(_ASSIGNMENT, re.UNICODE).search(plain, position):
        position = match.end()
        kind = key_kind(match["key"])
        if kind is None or (kind in PERSONAL) != personal:
            continue
        start, end = _assigned(text, plain, match, kind)
        if start < end and fits(kind, text[start:end]):
            yield Find(start, end, kind, by_context=True)
        position = max(position, end)


def _assigned(text: str, plain: str, key: re.Match[str], kind: str) -> tuple[int, int]:
    """The offsets of the value that follows `key`; an empty range if there is none."""
    start = key.end()
    if quoted := _pattern(_VALUE).match(text, start):
        name = quoted.lastgroup or 0
        is_pair = key["quoted"] == text[start : quoted.start(name)]
        ends_a_string = not is_pair and not _pattern(_NOT_CLOSING).match(text, quoted.start(name))
        return (start, start) if ends_a_string else quoted.span(name)
    if key["quoted"]:
        number = _pattern(r"[1-9]\d*+(?![.\w])").match(plain, start)
        return number.span() if number and kind != "secret" else (start, start)
    if kind in PERSONAL:
        digits = _pattern(r"[A-Z]{0,2}[+(]?\d[\dA-Z ().-]{4,30}\d").match(plain, start)
        return digits.span() if digits else (start, start)
    bare = _pattern(r"(?![{\[=]|\$\{)" + _BARE).match(plain, start)
    value = _trimmed(bare[0]) if bare else ""
    end = start + len(value)
    # "Forgot your password: click here" is prose; a word alone on its line is a setting.
    is_prose = key["sign"] in ":：" and value.isalpha() and len(value) < 16
    if is_prose and (not value.isascii() or plain[end : end + 1] not in '\r\n"\\'):
        return start, start
    return start, end
