"""A YAML or JSON file that remembers where each value stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from ..faults import Fault, Faults, read_text


@dataclass(frozen=True)
class Value:
    """One that is absent has no node, and gives no text and no items."""

    file: Path
    node: Any = None
    line: int | None = None

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls(file, yaml.compose(read_text(file), yaml.SafeLoader), 1)  # pyright: ignore[reportUnknownMemberType]
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            raise Faults([Fault(f"This cannot be read: {problem}.", file, mark and mark.line + 1)]) from None

    def __bool__(self) -> bool:
        return self.node is not None

    def __getitem__(self, key: str) -> "Value":
        return dict(self.items()).get(key, Value(self.file, None, self.line))

    def items(self) -> Iterator[tuple[str, "Value"]]:
        if isinstance(self.node, yaml.MappingNode):
            for key, node in self.node.value:
                yield str(key.value), Value(self.file, node, key.start_mark.line + 1)

    @property
    def text(self) -> str:
        return self.node.value if isinstance(self.node, yaml.ScalarNode) else ""

    @property
    def last_line(self) -> int:
        """Comments and empty lines after it are not its own."""
        node = self.node
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return node.end_mark.line + bool(node.end_mark.column)
