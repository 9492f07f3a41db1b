"""Turns a model's Markdown into HTML that can run nothing and load nothing."""

import re
from collections.abc import Sequence
from html import escape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

_LONGEST = 200_000
_DEEPEST = 20
_TABLE_RULE = re.compile(r"[-|:> \t]+")
_SAFE_LINK = re.compile(r"https?://[^/]|mailto:.", re.IGNORECASE)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url) and _target(url))


# Without reference links no block depends on another, and one long address cannot be repeated a thousand times.
_markdown = _Markdown("js-default", {"breaks": True, "maxNesting": _DEEPEST}).disable("reference")


def render(text: str) -> str:
    tokens = _parse(text)
    return _plain(text) if tokens is None else _html(tokens)


def render_start(text: str) -> tuple[str, str, str]:
    """Render a text that will go on: the blocks that have ended, the rest, and the Markdown of that rest."""
    if (tokens := _parse(text)) is None:
        return "", _plain(text), text
    lines = re.split(r"(?<=\n)|(?<=\r)(?=[^\n])", text)
    # Half a line can still turn out to belong to the block before it, as "2" does when "2. " follows a list.
    starts = [(n, t.map[0]) for n, t in enumerate(tokens) if t.level == 0 and t.map and t.map[0] < len(lines) - 1]
    cut, line = starts[-1] if starts else (0, 0)
    return _html(tokens[:cut]), _html(tokens[cut:]), "".join(lines[line:])


def _parse(text: str) -> list[Token] | None:
    """Give None for a text that would cost too much, or that nests so deeply that the parser would drop part of it."""
    if len(text) > _LONGEST or _most_cells(text) > len(text) + 1000:
        return None
    tokens = _markdown.parse(text)
    return None if any(token.level >= _DEEPEST - 1 for token in tokens) else tokens


def _most_cells(text: str) -> int:
    """A table's short rows are filled out, so a wide header can make hundreds of cells of each character."""
    cells = columns = 0
    for line in re.split(r"\r\n?|\n", text):
        if not line.strip(" \t"):
            columns = 0
        elif _TABLE_RULE.fullmatch(line):
            columns = max(columns, line.count("|"))
        cells += columns
    return cells


def _plain(text: str) -> str:
    return f'<p class="verbatim">{escape(text)}</p>'


def _html(tokens: Sequence[Token]) -> str:
    for token in tokens:
        if alignment := token.attrs.pop("style", None):
            token.attrSet("class", str(alignment).removeprefix("text-align:"))
        if token.children:
            token.children = _disarm(token.children)
    return _markdown.renderer.render(tokens, _markdown.options, {})


def _disarm(tokens: Sequence[Token]) -> list[Token]:
    """Make images into links, and say after each link where it leads."""
    safe: list[Token] = []
    link = ""
    for token in tokens:
        if token.type == "link_open":
            link = str(token.attrs["href"])
            token = _raw(_opening(link))
        elif token.type == "link_close":
            token, link = _raw("</a>" if token.markup == "autolink" and "@" not in link else _closing(link)), ""
        elif token.type == "image":
            label, source = escape(f"Image: {token.content or 'untitled'}"), str(token.attrs["src"])
            token = _raw(_opening(source) + label + _closing(source) if source and not link else label)
        safe.append(token)
    return safe


def _opening(url: str) -> str:
    where = f' href="{escape(url)}" title="{escape(url)}"' if url else ""
    return f'<a{where} target="_blank" rel="noopener noreferrer">'


def _closing(url: str) -> str:
    return f'</a> <bdi class="target">{escape(_target(url))}</bdi>' if url else "</a>"


def _target(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return parts.path if parts.scheme == "mailto" else parts.hostname or ""


def _raw(html: str) -> Token:
    return Token("html_inline", "", 0, content=html)
