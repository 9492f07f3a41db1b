"""The day of an expense, as people say it."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from agent_core import ToolError

from .policy import MAX_AGE_DAYS


def today() -> date:
    return datetime.now().astimezone().date()


def tell_date() -> str:
    return f"Today is {today():%A %Y-%m-%d}."


def read_day(text: str, now: date) -> date:
    """Read a day that can still be claimed for. A weekday, or a date with no year, means the latest one."""
    day = _parse(text, now)
    if day is None:
        raise ToolError(f"{text!r} is not a clear date. Give it as year-month-day, like {now}.")
    if day > now:
        raise ToolError(f"{day} is in the future: today is {now}. Give the day on which you paid.")
    if (now - day).days > MAX_AGE_DAYS:
        raise ToolError(f"{day} is over {MAX_AGE_DAYS} days ago, too old to claim. Check the date, or ask Finance.")
    return day


def _parse(text: str, now: date) -> date | None:
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(on|the|of)\b|,", " ", text.lower()).split()
    ago = {"": 0, "today": 0, "yesterday": 1, "last night": 1}
    for weekday, name in enumerate(calendar.day_name):
        ago[name.lower()] = (now.weekday() - weekday) % 7
        ago[f"last {name.lower()}"] = ago[name.lower()] or 7
    spelling = " ".join(words)
    if spelling in ago:
        return now - timedelta(days=ago[spelling])
    if day := _spelled(spelling):
        return day
    days = (_spelled(f"{spelling} {year}") for year in (now.year, now.year - 1))
    return next((day for day in days if day and day <= now), None)


def _spelled(text: str) -> date | None:
    # 03/04/2026 is left out: it is March to some and April to others.
    for pattern in ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(text, pattern).date()  # noqa: DTZ007
    return None
