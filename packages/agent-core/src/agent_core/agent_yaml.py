"""Reads agent.yaml as its author meant it: `yes`, `1.10` and `error: disk full` are text where text is wanted."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.constructor import SafeConstructor

from .faults import BACKSLASH, Fault, Faults, advice_on, is_mangled_path, read_text
from .settings import invalid_fields

Model = TypeVar("Model", bound=BaseModel)

_STANDARD = "tag:yaml.org,2002:"
_LOADER: Any = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_FREE_KEYS = ("headers", "env")
_QUOTE = "Put text in quotes if it holds ': ' or ' #', or starts with a sign such as [, {, * or !."


def read_config(path: Path, model: type[Model]) -> Model:
    """Raise `Faults` with all that is wrong, each at its line."""
    reader = _Reader(path)
    root = reader.compose()
    fields = {key: value for key, value in reader.mapping(root, "").items() if value is not None}
    try:
        config = model.model_validate(fields)
    except ValidationError as error:
        for where, sentence in invalid_fields(error, model.model_fields):
            reader.fault(_node_at(root, where), sentence)
        raise Faults(reader.faults) from None
    if reader.faults:
        raise Faults(reader.faults)
    return config


class _Reader:
    """Keeps every scalar as text. Pydantic makes numbers and booleans of it where a field takes them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines = read_text(path).split("\n")
        self.faults: list[Fault] = []

    def compose(self) -> MappingNode:
        try:
            root: Node | None = yaml.compose("\n".join(self._lines), _LOADER)  # pyright: ignore[reportUnknownMemberType]
        except yaml.MarkedYAMLError as error:
            line = min(error.problem_mark.line if error.problem_mark else 0, len(self._lines) - 1)
            text = self._lines[line]
            advice = advice_on(text, f"Check its indentation. {_QUOTE}")
            advice = "Indent with spaces, not tabs." if re.match(r"[ -]*\t", text) else advice
            context = error.context_mark
            began = f" in what starts on line {context.line + 1}" if context and context.line != line else ""
            fault = Fault(f"This is not valid YAML: {error.problem}{began}. {advice}", self._path, line + 1)
            raise Faults([fault]) from None
        except yaml.YAMLError:
            raise Faults([Fault("This file holds a control character. Remove it.", self._path)]) from None
        if not isinstance(root, MappingNode):
            raise Faults([Fault("This file lists no fields. Start with `name:` and `description:`.", self._path)])
        return root

    def fault(self, node: Node, message: str) -> None:
        self.faults.append(Fault(message, self._path, node.start_mark.line + 1))

    def mapping(self, node: MappingNode, under: str) -> dict[str, Any]:
        def name_of(key: Node) -> str:
            return str(key.value) if under in _FREE_KEYS else _field_name(key)

        seen: set[str] = set()
        for key, _ in node.value:
            if (name := name_of(key)) in seen:
                self.fault(key, f"{name!r} is given twice. Merge the two, or remove one.")
            seen.add(name)
        merged = MappingNode(node.tag, list(node.value))
        SafeConstructor().flatten_mapping(merged)  # pyright: ignore[reportUnknownMemberType]
        return {name_of(key): self._value(value, name_of(key)) for key, value in merged.value}

    def _value(self, node: Node, under: str) -> Any:
        if isinstance(node, MappingNode):
            return self.mapping(node, under)
        if isinstance(node, SequenceNode):
            return [self._item(item, under) for item in node.value if item.value != ""]
        return None if node.tag == f"{_STANDARD}null" else self._text(node)

    def _item(self, node: Node, under: str) -> Any:
        if isinstance(node, ScalarNode):
            return self._text(node)
        if under == "examples":
            return self._as_written(node)
        if isinstance(node, MappingNode) and any(key.value == "type" for key, _ in node.value):
            # A tool that the model's service runs has no schema here to give its values their types.
            return SafeConstructor().construct_document(node)  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
        match value := self._value(node, under):
            case {"mcp": str(rest)} if len(value) == 1:
                return f"mcp:{rest}"
            case _:
                return value

    def _as_written(self, node: Node) -> Any:
        """Take back an example that YAML read as a mapping or a list."""
        last: Node = node.value[-1][1] if isinstance(node, MappingNode) and not node.flow_style else node
        if last.end_mark.line != node.start_mark.line:
            self.fault(node, f"An example is one message. {_QUOTE}")
            return "?"
        self._check_end(last)
        return self._lines[node.start_mark.line][node.start_mark.column : last.end_mark.column]

    def _text(self, node: Any) -> str:
        if node.tag.startswith("!"):
            self.fault(node, f"YAML takes {node.tag} for a tag. {_QUOTE}")
        elif node.style == '"' and is_mangled_path(node.value):
            self.fault(node, BACKSLASH)
        self._check_end(node)
        return node.value

    def _check_end(self, node: Any) -> None:
        if isinstance(node, ScalarNode) and not node.style:
            after = "".join(self._lines[node.end_mark.line : node.end_mark.line + 1])[node.end_mark.column :]
            if re.match(r" #[^\s#]", after):
                self.fault(node, "YAML drops the text from ' #' on. Put it in quotes, or start a comment with '# '.")


def _field_name(key: Node) -> str:
    return re.sub(r"[- ]", "_", str(key.value).lower())


def _node_at(node: Node, where: Sequence[int | str]) -> Node:
    """Follow pydantic's path as far as the file goes."""
    found = node
    for step in where:
        if isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
            found = node = node.value[step]
        elif isinstance(node, MappingNode):
            found, node = next((pair for pair in node.value if _field_name(pair[0]) == step), (found, node))
    return found
