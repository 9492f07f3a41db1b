"""Markdown, kept as it was typed, so that links and lists reach the model."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from ..passages import Block, Heading, Table
from .text import decode

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[^\n]*:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def blocks(data: bytes) -> Iterator[Block]:
    text = "\n".join(decode(data).splitlines()).lstrip("\n")
    # Its closing line would make front matter a heading.
    if front := _FRONT_MATTER.match(text):
        yield front[1]
        text = text[front.end() :]
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    done = 0
    for position, token in enumerate(tokens):
        if token.level or not token.map:
            continue
        start, end = token.map
        if token.type == "heading_open":
            block = Heading(int(token.tag[1]), tokens[position + 1].content.replace("**", ""))
        elif token.type == "table_open":
            block = Table(lines[start:end])
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            block = token.content.partition("-->")[2]
        else:
            continue
        yield "\n".join(lines[done:start])
        yield block
        done = end
    yield "\n".join(lines[done:])
