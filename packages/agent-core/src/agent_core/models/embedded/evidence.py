"""Whether a value came from what the user said or a tool returned, rather than from the model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, cast

from .dates import days_of, names_a_time, without_days
from .signatures import Parameter, Signature, parameters_of
from .words import numbers_of, stem, stems_of, telling, words_of

Similarity = Callable[[Sequence[str], Sequence[str]], list[float]]
"""For each of the first texts, how close in meaning it is to the nearest of the second, up to 1."""

RELATED = 0.5
_CURRENCIES = {"dollar": r"\$|usd|dollars?", "euro": "€|eur|euros?", "pound": "£|gbp|pounds?|quid", "yen": "¥|jpy|yen"}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    tool: Signature
    said: str
    returned: str
    instructions: str
    today: date
    similarity: Similarity

    @cached_property
    def text(self) -> str:
        return f"{self.said}\n{self.returned}"

    @cached_property
    def subject(self) -> list[str]:
        """The user's words that do more than ask for the tool. "Open a ticket" has none."""
        return [word for word in telling(without_days(self.said)) if stem(word) not in self._own and not word.isdigit()]

    @cached_property
    def denies(self) -> bool:
        """Whether a word may be there only to be ruled out, as in "not urgent"."""
        return bool({"not", "no", "t", "non", "except", "without", "nothing"} & set(words_of(self.said)))

    @cached_property
    def _own(self) -> set[str]:
        return stems_of(f"{self.tool.name} {self.tool.summary} {' '.join(p.name for p in self.tool.parameters)}")

    def days(self, parameter: Parameter) -> list[date | None]:
        return days_of(self.said, self.today, parameter.description) or days_of(self.returned, self.today)

    def numbers(self, parameter: Parameter) -> set[float]:
        if "year" in words_of(parameter.name):
            near = {"last year": -1, "this year": 0, "next year": 1}
            years = {float(year) for year in re.findall(r"(?<![$€£])\b(?:19|20)\d\d\b", self.text)}
            return years | {self.today.year + step for words, step in near.items() if words in self.text.lower()}
        text, about = without_days(self.text), f"{parameter.name} {parameter.description}".lower()
        if foreign := _foreign_currencies(about):
            text = re.sub(rf"(?i)(?:{foreign}) ?\d[\d.,]*|\d[\d.,]* ?(?:{foreign})(?![a-z])", " ", text)
        return {number for number in numbers_of(text) if number <= parameter.schema.get("maximum", number)}

    def options(self, parameter: Parameter) -> list[Any]:
        """List the options that are named, or else the one that a word stands for, as "lunch" does for "meals"."""
        options = [option for option in parameter.options if option != parameter.schema.get("default")]
        if named := [option for option in options if _names(self.text, option)]:
            return named
        # A clause that begins with an option explains it: "travel covers fares and hotels".
        clauses = re.split(r"[.;\n]", f"{parameter.description}\n{self.instructions}")
        scores: dict[str, float] = {}
        for option in (option for option in options if isinstance(option, str)):
            explained = telling(" ".join(clause for clause in clauses if words_of(clause)[:1] == words_of(option)[:1]))
            listed = any(_names(" ".join(explained), word) for word in self.subject[:40])
            scores[option] = max([listed, *self.similarity(self.subject[:40], [option, *explained[:30]])])
        return [option for option, score in scores.items() if score >= max(RELATED, max(scores.values()) - 0.03)]

    def named_items(self, parameter: Parameter) -> list[Any]:
        """For a list of options, those that the user named."""
        return [option for option in parameter.schema.get("items", {}).get("enum", ()) if _names(self.said, option)]

    def could_give(self, parameter: Parameter) -> bool:
        """Tell, without the model, whether any value might pass."""
        match parameter.kind:
            case "number":
                return bool(self.numbers(parameter))
            case "date":
                return any(self.days(parameter))
            case "choice":
                return bool(self.options(parameter))
            case "flag":
                answered = parameter.required and {"yes", "no"} & set(words_of(self.said))
                return bool(answered or stems_of(f"{parameter.name} {parameter.description}") & stems_of(self.said))
            case "prose":
                return bool(self.subject)
            case _:
                return True

    def support(self, parameter: Parameter, value: Any) -> Any:
        """Return the value if it has a source, the user's own words in place of embroidered prose, or None."""
        if isinstance(value, dict):
            fields = cast(dict[str, Any], value)
            inner = parameters_of(parameter.schema) or [Parameter(name=k, schema={}, required=True) for k in fields]
            kept = {p.name: v for p in inner if (v := self.support(p, fields.get(p.name))) is not None}
            return kept if kept and all(p.name in kept for p in inner if p.required) else None
        if isinstance(value, list):
            item = Parameter(name=parameter.name, schema=parameter.schema.get("items", {}), required=True)
            return [v for each in cast(list[Any], value) if (v := self.support(item, each)) is not None] or None
        if value is None or self._has_source(parameter, value):
            return value
        return self.said if parameter.kind in ("prose", "search") and self.subject else None

    def _has_source(self, parameter: Parameter, value: Any) -> bool:
        if parameter.kind == "choice":
            return value in self.options(parameter)
        if isinstance(value, bool):
            return parameter.kind == "flag" and self.could_give(parameter)
        if isinstance(value, int | float):
            return (abs(value) if re.search(r"(?<!\w)-\d|minus", self.text) else value) in self.numbers(parameter)
        match parameter.kind:
            case "date":
                return value in map(str, filter(None, self.days(parameter)))
            case "code":
                return self._code_has_source(value)
            case "prose" | "search":
                return bool(stems_of(value) - self._own) and stems_of(value) <= stems_of(self.text) | self._own
            case _:
                return self._is_quoted(value) or self._is_time(parameter, value)

    def _is_quoted(self, value: str) -> bool:
        value = value.strip()
        # "IT" and "US" are names, though "it" and "us" say nothing.
        says_something = stems_of(value) - self._own or (value.isupper() and value != "I" and value in self.text)
        pattern = r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", value)))
        return bool(says_something and re.search(rf"(?<![\w@.]){pattern}(?![\w@]|\.\w)", self.text, re.IGNORECASE))

    def _is_time(self, parameter: Parameter, value: str) -> bool:
        found = re.fullmatch(r"(\d{4}-\d\d-\d\d)?[T ]?(?:(\d\d?):(\d\d)(?::00Z?)?)?", value)
        if not found or not (found[1] or found[2]) or (found[1] and found[1] not in map(str, self.days(parameter))):
            return False
        clock = re.findall(r"(?i)\b(?:at )(\d\d?)(?::(\d\d))? ?([ap]m)?|\b(\d\d?)(?::(\d\d))? ?([ap]m)", self.text)
        times = {_minutes(*(parts[:3] if parts[0] else parts[3:])) for parts in clock}
        return not found[2] or int(found[2]) * 60 + int(found[3]) in times

    @cached_property
    def names(self) -> list[str]:
        """The proper names in the latest message, which code must not pass over."""
        found = re.findall(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+", self.said.rpartition("\n")[2])
        return [name for name in found if not names_a_time(name) and not stems_of(name) <= stems_of(self.instructions)]

    def _code_has_source(self, code: str) -> bool:
        """Code is composed by nature. What it filters by is not: its quoted words, ids and larger numbers."""
        known = f"{self.text} {self.instructions} {self.today.year - 1} {self.today.year} 100 1000"
        quoted = " ".join(re.sub(r"%\w\b|\d+", " ", text) for text in re.findall(r"'([^']*)'", code))
        modifiers = stems_of("now start day month year weekday localtime")
        figures = {number for number in numbers_of(code.replace(",", " ")) if number > 31}
        keys = re.findall(r"(?i)(?:\b|_)id\s*(?:=|in\s*\()([\d\s,']+)", code)
        if not numbers_of(" ".join(keys).replace(",", " ")) <= numbers_of(self.text):
            return False
        if any(not stems_of(name) & stems_of(code) for name in self.names):
            return False
        if re.search(r"\b20\d\d\b|'now'", code) and not names_a_time(self.text):
            return False
        return bool(code.strip()) and stems_of(quoted) <= stems_of(known) | modifiers and figures <= numbers_of(known)


def _names(text: str, option: Any) -> bool:
    return {word.removesuffix("s") for word in words_of(str(option))} <= {w.removesuffix("s") for w in words_of(text)}


def _minutes(hour: str, minute: str, half: str) -> int:
    hours = int(hour) % 12 + (12 if half.lower() == "pm" else 0) if half else int(hour)
    return hours * 60 + int(minute or 0)


def _foreign_currencies(about: str) -> str:
    """If a parameter is in one currency, give a pattern for the others."""
    others = [pattern for name, pattern in _CURRENCIES.items() if name not in about]
    return "|".join(others) if len(others) < len(_CURRENCIES) else ""
