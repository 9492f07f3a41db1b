"""What the client can tell about a tool from its name, its docstring and its schema."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

from agent_framework import FunctionTool

from .words import words_of

Kind = Literal["search", "code", "choice", "date", "number", "flag", "prose", "exact"]

_QUOTED = re.compile(r'["“]([^"”\n]+ [^"”\n]+)["”]')
_LANGUAGE = re.compile(r"\b(SQL|SQLite|GraphQL|KQL|SPARQL|Cypher)\b")
_PROSE = re.compile(
    "description|problem|summary|title|subject|details|reason|notes?|issue|message|body|text|comment|purpose|content"
)


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    schema: dict[str, Any]
    required: bool

    @property
    def options(self) -> list[Any]:
        return self.schema.get("enum", [])

    @property
    def description(self) -> str:
        return self.schema.get("description", "")

    @property
    def kind(self) -> Kind:
        kind, last = self.schema.get("type"), ["", *words_of(self.name)][-1]
        if self.options:
            return "choice"
        if kind in ("number", "integer"):
            return "number"
        if kind == "boolean":
            return "flag"
        if kind != "string":
            return "exact"
        if last in ("sql", "expression", "formula", "regex") or _LANGUAGE.search(self.description):
            return "code"
        if last in ("query", "q", "question", "keywords", "search"):
            return "search"
        timed = self.schema.get("format") == "date-time" or "HH" in self.description
        if not timed and (self.schema.get("format") == "date" or last == "date" or "YYYY-MM-DD" in self.description):
            return "date"
        return "prose" if _PROSE.fullmatch(last) else "exact"

    def __str__(self) -> str:
        """Word it for a question to the user."""
        hint = ", ".join(map(str, self.options[:12])) or self.description.rstrip(".").replace("the user's", "your")
        hint = hint[0].lower() + hint[1:] if hint[1:2].islower() else hint
        return f"the {' '.join(words_of(self.name))}" + (f" ({hint})" if hint else "")


@dataclass(frozen=True, kw_only=True)
class Signature:
    name: str
    summary: str
    examples: tuple[str, ...]
    """Requests that its docstring gives in double quotes."""
    parameters: tuple[Parameter, ...]

    @classmethod
    def of(cls, tool: FunctionTool) -> Self:
        root, description = tool.parameters(), " ".join(tool.description.split())
        parameters = parameters_of(_inline(root, root.get("$defs", {})))
        if language := _LANGUAGE.search(description):
            for parameter in parameters:
                if parameter.name in ("query", "statement"):
                    parameter.schema["description"] = f"{parameter.description} ({language[0]})".strip()
        summary = re.split(r"(?<=[.!?]) |: (?=[\"“])", description)[0][:200]
        return cls(name=tool.name, summary=summary, examples=tuple(_QUOTED.findall(description)), parameters=parameters)

    @property
    def composed(self) -> Parameter | None:
        """The search words or code that are all that the tool needs. Any request can be put to such a tool."""
        required = [parameter for parameter in self.parameters if parameter.required]
        return required[0] if len(required) == 1 and required[0].kind in ("search", "code") else None

    @property
    def searches(self) -> bool:
        return self.composed is not None and self.composed.kind == "search"


def parameters_of(schema: dict[str, Any]) -> tuple[Parameter, ...]:
    properties, required = schema.get("properties", {}), schema.get("required", ())
    names = [name for name in dict.fromkeys([*required, *properties]) if name in properties]
    return tuple(Parameter(name=name, schema=properties[name], required=name in required) for name in names)


def _inline(schema: Any, definitions: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """Copy a schema with its references followed, and with `X | None` as X."""
    if isinstance(schema, bool) or depth > 8:
        return {}
    plain: dict[str, Any] = {key: value for key, value in schema.items() if key not in ("$defs", "title")}
    if reference := plain.pop("$ref", None):
        return _inline(definitions.get(reference.rpartition("/")[2], {}) | plain, definitions, depth + 1)
    if others := [other for other in plain.pop("anyOf", ()) if other.get("type") != "null"]:
        return _inline(others[0] | plain, definitions, depth + 1)
    if "const" in plain:
        plain["enum"] = [plain.pop("const")]
    if "items" in plain:
        plain["items"] = _inline(plain["items"], definitions, depth + 1)
    if "properties" in plain:
        plain["properties"] = {k: _inline(v, definitions, depth + 1) for k, v in plain["properties"].items()}
    return plain
