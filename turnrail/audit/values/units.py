"""Units, so that $30 is not 30 days and two weeks is 14 days."""

import re
from typing import NamedTuple

from turnrail.audit.language.text import content_terms, key_words


class Unit(NamedTuple):
    dimension: str
    factor: float = 1.0
    currency: str = ""

    def fits(self, other: "Unit") -> bool:
        """Whether the two measure the same thing."""
        same_currency = self.currency == other.currency or not self.currency or not other.currency
        return self.dimension == other.dimension and same_currency


def comparable(first: Unit | None, second: Unit | None) -> bool:
    """A bare number may measure anything."""
    return first is None or second is None or first.fits(second)


MONEY = Unit("money")
CENT = Unit("money", 0.01)
PERCENT = Unit("percent")
DAY = Unit("duration", 86_400)
LABEL = Unit("label")
"""Digits that are part of a date, a time or an identifier, and so measure nothing."""

_SPELLINGS = {
    Unit("money", currency="dollar"): "$ usd cad aud dollar 美元 美金",
    Unit("money", currency="euro"): "€ eur euro 欧元",
    Unit("money", currency="pound"): "£ gbp 英镑",
    # The sign is the same for yuan and yen.
    Unit("money", currency="yuan"): "¥ cny rmb jpy yuan yen 人民币 日元",
    MONEY: "元 块",
    CENT: "¢ cent pence fen 美分",
    PERCENT: "% percent pct percentage 个百分点",
    Unit("duration", 1): "second sec 秒",
    Unit("duration", 60): "minute min 分钟",
    Unit("duration", 3_600): "hour hr 小时 个小时",
    DAY: "day night 天 晚 日 工作日 个工作日 个自然日",
    Unit("duration", 7 * 86_400): "week 周 星期 个星期",
    Unit("months", 1): "month 个月",
    Unit("months", 12): "year yr 年",
    Unit("length", 0.001): "mm millimeter millimetre 毫米",
    Unit("length", 0.01): "cm centimeter centimetre 厘米",
    Unit("length", 1): "meter metre 米",
    Unit("length", 1_000): "km kilometer kilometre 公里 千米",
    Unit("length", 0.0254): "inch inches 英寸",
    Unit("length", 0.3048): "ft foot feet 英尺",
    Unit("length", 1_609.344): "mile 英里",
    Unit("mass", 0.001): "mg milligram 毫克",
    Unit("mass", 1): "g gram 克",
    Unit("mass", 1_000): "kg kilogram 公斤 千克",
    Unit("mass", 453.59237): "lb",
    Unit("volume", 0.001): "ml milliliter millilitre 毫升",
    Unit("volume", 1): "l liter litre 升",
}
UNITS = {
    spelling + ending: unit
    for unit, spellings in _SPELLINGS.items()
    for spelling in spellings.split()
    for ending in (("", "s") if spelling.isascii() and len(spelling) > 1 else ("",))
}
CHINESE_UNIT = "|".join(sorted((name for name in UNITS if name >= "一"), key=len, reverse=True))

_AFTER = re.compile(
    rf"\+?[ *-]{{0,3}}(?:(%|(?:°|degrees? )(?:[CF]\b|Celsius|Fahrenheit)|¢|[$€£¥](?![ ]?\d)|{CHINESE_UNIT})"
    r"|(?:(?:business|working|calendar|more|additional|extra|full|US) )?(per cent|[A-Za-z]+))"
)


def unit_named(key: str) -> Unit | None:
    """The unit in a field's name, as in `refunded_cents` or `days_left`, but not `price_per_day`."""
    words = key_words(key)
    if words == ("cents",):
        return CENT
    if len(words) < 2 or "per" in words:
        return None
    return UNITS.get(words[-1]) or (UNITS.get(words[0]) if words[0].endswith("s") else None)


def name_terms(key: str) -> set[str]:
    """What a field's name says besides its unit."""
    return content_terms(" ".join(word for word in key_words(key) if word not in UNITS))


def unit_after(text: str, position: int) -> tuple[Unit | None, str, int]:
    """The unit that follows a number, or else the word that does, and where the number's phrase ends."""
    found = _AFTER.match(text, position)
    if not found:
        return None, "", position
    word = (found[1] or found[2]).lower().replace(" ", "")
    if word.startswith(("°", "degree")) and (scale := word.lstrip("°").removeprefix("degree").lstrip("s")):
        word = f"°{scale[0]}"
    unit = UNITS.get(word)
    return (unit, "", found.end()) if unit else (None, word, position)
