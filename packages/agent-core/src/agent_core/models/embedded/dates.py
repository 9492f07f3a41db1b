"""The days that an English message names. A small model cannot count days, so this does it."""

import re
from contextlib import suppress
from datetime import date, timedelta

from .words import numbers_of

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NEAR = {
    **{"day before yesterday": -2, "yesterday": -1, "last night": -1},
    **{"today": 0, "tonight": 0, "this morning": 0, "day after tomorrow": 2, "tomorrow": 1},
}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_DAY = re.compile(
    rf"""(?<![\w$€£.])(?:
      (?P<iso>\d{{4}}[-/]\d\d?[-/]\d\d?)(?:T[\d:]+)?
    | (?P<first>\d\d?)(?P<mark>[/.-])(?P<second>\d\d?)(?P=mark)(?P<third>\d{{4}}|\d\d)
    | (?:(?:{"|".join(_WEEKDAYS)}),?\ (?:the\ )?)?
      (?:(?P<day>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?(?P<month>{_MONTH})
        | (?P<month2>{_MONTH})\.?\ (?P<day2>\d\d?)(?:st|nd|rd|th)?)
      (?:,?\ (?P<year>20\d\d))?
    | (?P<near>{"|".join(map(re.escape, _NEAR))})
    | (?:(?P<way>last|next)\ )?(?P<weekday>{"|".join(_WEEKDAYS)})
    | (?P<count>\w+)\ (?P<unit>day|week)s?\ ago | in\ (?P<count2>\w+)\ (?P<unit2>day|week)s?
    | (?:last|next)\ (?:week|weekend|month) | the\ \d\d?(?:st|nd|rd|th)(?!\ of|\ [a-z]{{4}}) | \d\d?/\d\d?
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_PAST = re.compile(r"\b(was|were|did|had|paid|bought|spent|took|went|past)\b", re.IGNORECASE)


def days_of(text: str, today: date, about: str = "") -> list[date | None]:
    """List the days named, with None for an unclear one. The tense of `text` and `about` says which Friday is meant."""
    past = bool(_PAST.search(f"{text} {about}"))
    return [_read(found, today, past) for found in _DAY.finditer(text.lower())]


def names_a_time(text: str) -> bool:
    periods = r"20\d\d|[qh][1-4]|quarter|half|(?:year|month|week|day)s?|ytd|recent(?:ly)?|spring|summer|autumn|winter"
    return bool(_DAY.search(text) or re.search(rf"(?i)\b(?:{_MONTH}|{periods})\b", text))


def without_days(text: str) -> str:
    return _DAY.sub(" ", text)


def _read(found: re.Match[str], today: date, past: bool) -> date | None:
    with suppress(ValueError, OverflowError):
        if found["iso"]:
            return date(*map(int, re.split("[-/]", found["iso"])))
        if found["first"]:
            month, day = sorted([int(found["first"]), int(found["second"])])
            return date(2000 + int(found["third"]) % 100, month, day) if day > 12 or day == month else None
        if name := found["month"] or found["month2"]:
            month = next(number for number, full in enumerate(_MONTHS, 1) if full.startswith(name))
            named = date(int(found["year"] or today.year), month, int(found["day"] or found["day2"]))
            if found["year"] or named == today or (named < today) == past:
                return named
            return named.replace(year=today.year + (-1 if past else 1))
        if found["near"]:
            return today + timedelta(_NEAR[found["near"]])
        if found["weekday"]:
            way = -1 if found["way"] == "last" or (past and not found["way"]) else 1
            days = way * (_WEEKDAYS.index(found["weekday"]) - today.weekday()) % 7
            return today + timedelta(way * (days or (7 if found["way"] else 0)))
        if count := found["count"] or found["count2"]:
            days = (1 if count == "a" else max(numbers_of(count))) * (7 if "week" in found[0] else 1)
            return today + timedelta(-days if found["count"] else days)
    return None
