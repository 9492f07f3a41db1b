"""Renders Markdown as it arrives.

A block is printed once, for good, when the next one begins. Until then only its last screenful is drawn, so a reply
of any height scrolls properly, and costs time in proportion to its length.
"""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from ..output import inert

# Each of these would hide some of the text: tags, a picture's address, and lines like "[1]: vpn.md".
_PARSER = MarkdownIt("js-default").disable(["image", "reference"])
_SMALL = 2000
_NARROWEST_COLUMN = 8
# A code block's or a table's first lines, which say how the rest is to be drawn.
_OPENING = re.compile(r"(```|~~~).*\n|\|.*\n[-|: ]+\n")


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(self.text.plain.rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Table(TableElement):
    """Wraps its cells instead of cutting them. With too many columns for that, each row becomes a list."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names = [cell.content for cell in self.header.row.cells] if self.header and self.header.row else []
        if self.body and len(names) * _NARROWEST_COLUMN > options.max_width:
            for row in self.body.rows:
                for name, cell in zip(names, row.cells, strict=True):
                    yield Text.assemble((f"{name}: ", "bold"), cell.content)
                yield Text()
            return
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Block(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }

    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__("")
        self.parsed = list(_as_text(tokens))


def _as_text(tokens: Sequence[Token]) -> Iterator[Token]:
    """Spell out links and control characters. This follows parsing, which decodes the likes of `&#x202e;`."""
    address = ""
    for token in tokens:
        token.content = inert(token.content)
        token.children = token.children and list(_as_text(token.children))
        if token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrs['href']})"
        elif token.type == "link_close":
            yield Token("text", "", 0, content=inert(address))
        elif token.type == "softbreak":
            yield Token("hardbreak", "br", 0)
        else:
            yield token


def _blocks(source: str) -> list[list[Token]]:
    blocks: list[list[Token]] = []
    for token in _PARSER.parse(source):
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
    return blocks


class MarkdownStream:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._parts: list[str] = []
        self._size = 0
        self._parsed_size = 0
        self._started = False
        self._preview: list[Text] | None = None

    def add(self, delta: str) -> None:
        self._parts.append(delta.replace("\r", ""))
        self._size += len(delta)
        self._preview = None

    def take(self, *, everything: bool = False) -> list[Text]:
        """Return the lines of the blocks that have ended, and forget their source."""
        # A long block is parsed again only once it has grown by a share of its length.
        if not everything and self._size <= self._parsed_size * (1.2 if self._size > _SMALL else 1):
            return []
        source = "".join(self._parts)
        if everything:
            blocks, source = _blocks(source), ""
        else:
            # Half a line may yet turn out to belong to the block above it.
            blocks = _blocks(source[: source.rfind("\n") + 1])
            if blocks and (span := blocks.pop()[0].map):
                source = source.split("\n", span[0])[-1]
        self._parts, self._preview = [source], None
        self._size = self._parsed_size = len(source)
        lines = self._render(blocks)
        self._started = self._started or bool(lines)
        return lines

    def preview(self, height: int) -> list[Text]:
        """Return the last lines of what has not been taken."""
        if self._preview is None:
            source = "".join(self._parts)
            self._parts = [source]
            tail = "\n".join(source[-height * self._console.width :].split("\n")[-height:])
            if opening := _OPENING.match(source, 0, min(len(source) - len(tail), _SMALL)):
                tail = opening[0] + tail
            self._preview = self._render(_blocks(tail))
        return self._preview[-height:]

    def _render(self, blocks: list[list[Token]]) -> list[Text]:
        lines: list[Text] = []
        for block in blocks:
            rows = self._console.render_lines(_Block(block), pad=False)
            drawn = [Text.assemble(*((part.text, part.style or "") for part in row)) for row in rows]
            for line in drawn:
                line.rstrip()
            if filled := [number for number, line in enumerate(drawn) if line]:
                lines += [Text()] if lines or self._started else []
                lines += drawn[filled[0] : filled[-1] + 1]
        return lines
