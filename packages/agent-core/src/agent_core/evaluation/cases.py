"""Cases: what is said, and what should come of it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from ..config import TRIAGE
from ..errors import did_you_mean
from .columns import MESSAGE, field_named, misspelt, plain
from .files import CaseError, read_records

NO_TOOL = "none"
_NO_ONE = ("none", "nobody", "noone", "oos", "outofscope", TRIAGE)
_MOST_PROBLEMS = 10


@dataclass(frozen=True, kw_only=True)
class Case:
    """One message. Without any expectation it only leads up to the next in its dialogue."""

    message: str
    source: str
    specialist: str | None = None
    tool: str | None = None
    arguments: Mapping[str, Any] | None = None
    text: str | None = None

    @property
    def is_judged(self) -> bool:
        return any((self.specialist, self.tool, self.arguments, self.text))


Dialogue = list[Case]


@dataclass
class CaseReader:
    """Reads files of cases for these specialists."""

    names: Sequence[str]
    ignored: set[str] = field(default_factory=set[str])
    """Keys and columns that mean nothing here."""

    def __post_init__(self) -> None:
        self._exact = set(self.names)
        self._spellings = dict.fromkeys(_NO_ONE, TRIAGE) | {plain(name): name for name in self.names}

    def read(self, path: Path) -> list[Dialogue]:
        dialogues: dict[object, Dialogue] = {}
        problems: list[str] = []
        for number, (line, record) in enumerate(read_records(path)):
            source = f"{path}:{line}"
            try:
                fields = self._fields(_with_message(record))
                name = fields.get("dialogue")
                cases = list(self._cases(fields, source))
                dialogues.setdefault(str(name) if isinstance(name, str | int) else number, []).extend(cases)
            except ValueError as error:
                problems.append(f"{source}: {error}")
            if len(problems) == _MOST_PROBLEMS:
                break
        problems = problems or [
            f"{dialogue[-1].source}: nothing is expected. Give a specialist (`none` if it is for no one), tool or text."
            for dialogue in dialogues.values()
            if not any(case.is_judged for case in dialogue)
        ]
        if problems or not dialogues:
            raise CaseError("\n".join(problems[:_MOST_PROBLEMS]) or f"{path} holds no cases.")
        return list(dialogues.values())

    def _cases(self, fields: dict[str, Any], source: str) -> Iterator[Case]:
        """What a record expects beside a list of turns, it expects of the last."""
        turns = fields.pop("dialogue", None)
        if isinstance(turns, list):
            *earlier, last = [self._fields({MESSAGE: t} if isinstance(t, str) else t) for t in cast(list[Any], turns)]
            if MESSAGE in fields:
                earlier, last = [*earlier, last], {}
            if twice := last.keys() & fields.keys():
                raise ValueError(f"{min(twice)} is given for the dialogue and for its last turn. Keep one.")
            yield from (self._case(turn, source) for turn in earlier)
            fields = last | fields
        yield self._case(fields, source)

    def _fields(self, record: object) -> dict[str, Any]:
        if not isinstance(record, dict):
            raise ValueError("a case has named fields, such as `message` and `specialist`.")
        fields: dict[str, Any] = {}
        for key, value in cast(dict[object, Any], record).items():
            name = field_named(key)
            if not name:
                if meant := misspelt(key):
                    raise ValueError(f"{key!r} is not a field of a case. Did you mean {meant!r}?")
                self.ignored.add(str(key))
                continue
            is_group = name == "specialist" and isinstance(value, dict)
            given: dict[str, Any] = self._fields(cast(object, value)) if is_group else {name: value}
            if twice := given.keys() & fields.keys():
                raise ValueError(f"{key!r} and another field both give the {min(twice)}. Keep one.")
            fields |= {name: value for name, value in given.items() if value not in (None, "", [], {})}
        return fields

    def _case(self, fields: dict[str, Any], source: str) -> Case:
        if not (message := _words(fields, MESSAGE)):
            raise ValueError("there is no `message`. A dialogue lists only what the user says.")
        arguments = fields.get("arguments")
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments)
            except (ValueError, RecursionError):
                arguments = ""
        if not isinstance(arguments, dict | None):
            raise ValueError('`arguments` must name each value, as in {"amount": 12}.')
        tool = _words(fields, "tool")
        return Case(
            message=message,
            source=source,
            specialist=self._specialist(_words(fields, "specialist")),
            tool=NO_TOOL if tool and tool.lower() == NO_TOOL else tool,
            arguments=cast(dict[str, Any] | None, arguments),
            text=_words(fields, "text"),
        )

    def _specialist(self, name: str | None) -> str | None:
        if name is None or name in self._exact:
            return name
        if plain(name) not in self._spellings:
            hint = did_you_mean(name, self.names) or " `agent-core list` names them; `none` means no one."
            raise ValueError(f"there is no specialist named {name!r}.{hint}")
        return self._spellings[plain(name)]


def _with_message(record: Any) -> Any:
    """Data sets call the message `text`. It can mean nothing else where no other field gives one."""
    if not isinstance(record, dict):
        return record
    given = cast(dict[object, Any], record)
    if any(field_named(key) == MESSAGE or isinstance(value, list) for key, value in given.items() if field_named(key)):
        return given
    return {MESSAGE if plain(key) == "text" else key: value for key, value in given.items()}


def _words(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if isinstance(value, dict | list):
        raise ValueError(f"`{name}` must be text. In YAML, quote text that holds ': ' or starts with a bracket.")
    return None if value is None else str(value).strip().encode(errors="replace").decode() or None
