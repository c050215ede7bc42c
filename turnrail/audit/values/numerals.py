"""Numbers written as words, in English and Chinese."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turnrail.audit.language.text import places
from turnrail.audit.values.units import CHINESE_UNIT, PERCENT, unit_after
from turnrail.audit.values.value import Value, kind_of, number

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_WORDS = [*_SMALL.split(), "hundred", "thousand", "million", "billion"]
NUMBER_WORDS = frozenset(_WORDS)
_WORD = f"(?:{'|'.join(_WORDS)})\\b"
_ENGLISH = re.compile(
    rf"{_WORD}(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and |(?<=thousand), (?=\w+ hundred)){_WORD}){{0,24}}"
    rf"(?: point((?: {_WORD}){{1,6}}))?"
)
_DIGITS = str.maketrans("零〇一二两三四五六七八九壹贰叁肆伍陆柒捌玖", "001223456789123456789")
CHINESE_NUMERAL = "[零〇一二两三四五六七八九十]"
_OPENING = "零〇一二两三四五六七八九十壹贰叁肆伍陆柒捌玖"
_ANY = f"{_OPENING}百千万亿拾佰仟"
# The whole part stops before 千米 and 千克, which are units, and at a 点 that no decimals follow.
_CHINESE = re.compile(
    f"(百分之)?([{_OPENING}][{_ANY}]{{0,24}}?)(?:点([零〇一二三四五六七八九]{{1,6}})([万亿])?)?"
    f"(?=千米|千克|[^{_ANY}点]|点(?!{CHINESE_NUMERAL})|$)"
)
_MEASURED = re.compile(f"[多余]?(?:{CHINESE_UNIT})")
_COMPOUND = re.compile(".[十百千万亿拾佰仟]|十[一二三四五六七八九]")
SCALES = {"万": 1e4, "亿": 1e8, "千": 1e3, "百万": 1e6, "千万": 1e7, "万亿": 1e12}


@lru_cache(maxsize=1024)
def chinese_integer(text: str) -> int:
    """Reads 十五, 一万二, 二〇二四 and 15 alike."""
    digits = text.translate(_DIGITS)
    if digits.isdecimal():
        return int(digits)
    # pycnnum misreads 一百六十万, so it is given only the groups below ten thousand.
    for sign in "亿万":
        high, found, low = text.partition(sign)
        if found:
            scale = int(SCALES[sign])
            # 两万五 is short for 两万五千.
            rest = chinese_integer(low or "0") * (scale // 10 if len(low) == 1 and low != "十" else 1)
            return chinese_integer(high or "1") * scale + rest
    from pycnnum import cn2num

    return int(cn2num(text.lstrip("零〇")))


@lru_cache(maxsize=1024)
def _english_integer(text: str) -> int:
    from text_to_num import text2num

    return int(text2num(text, "en"))


def english_numbers(text: str, lowered: str, words: frozenset[str]) -> Iterator[Value]:
    """`words` are the number words that the text holds, which spares a search for all the others."""
    end = 0
    for start in sorted(place for word in words for place in places(lowered, word)):
        found = _ENGLISH.match(lowered, start) if start >= end else None
        if found and not lowered[start - 1 : start].isalnum():
            end = found.end()
            if (value := _english(text, found)) is not None:
                yield value


def _english(text: str, found: re.Match[str]) -> Value | None:
    whole = found[0].partition(" point ")[0]
    try:
        decimals = "".join(str(_english_integer(word)) for word in (found[1] or "").split())
        amount = float(f"{_english_integer(whole.replace(',', ''))}.{decimals}")
    except ValueError:
        return None  # A run such as "nineteen ninety", which is no single number.
    unit, noun, end = unit_after(text, found.end())
    value = number(amount, unit, found.start(), end, _step(amount, decimals))
    value.noun = noun
    if whole in _WORDS[-4:] and not text.endswith(("a ", "A "), 0, found.start()):
        return None  # "Several hundred", "multi-billion".
    value.loose = amount <= 1 or (unit is None and amount <= 10 and not decimals)
    return value


def _step(amount: float, decimals: str) -> float:
    if decimals:
        return 10.0 ** -len(decimals)
    # "Two million" shows one digit, as "2 million" does.
    return next((scale for scale in (1e9, 1e8, 1e6, 1e4) if amount and amount % scale == 0), 1.0)


def chinese_numbers(text: str) -> Iterator[Value]:
    for found in _CHINESE.finditer(text):
        percent, whole, decimals, scale = found.groups("")
        # 两三天 is "two or three days".
        vague = len(whole) == 2 and whole.translate(_DIGITS).isdecimal()
        if vague or text[found.start() - 1 : found.start()] in ("第", "周", "期", "几", "数"):
            continue
        amount = float(f"{chinese_integer(whole)}.{decimals.translate(_DIGITS)}")
        step, factor = _step(amount, decimals), SCALES.get(scale, 1)
        value = number(amount * factor, PERCENT if percent else None, *found.span(), step * factor)
        if not percent and _MEASURED.match(text, value.end):
            value.unit, _, value.end = unit_after(text, value.end + (text[value.end] in "多余"))
            value.kind = kind_of(value.unit)
        # Numerals are also syllables of ordinary words: 一些, 十分, 四川.
        plain, is_discount = not percent and not decimals, text.startswith("折", found.end())
        value.loose = plain and (amount <= 1 or not (value.unit or _COMPOUND.match(whole) or is_discount))
        yield value
