"""A web page's visible text."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, NavigableString, PageElement, Tag, UnusualUsageWarning

from ..passages import Block, Heading, Table, Unreadable, one_line

_UNSEEN = {"head", "script", "style", "template", "noscript", "nav", "svg"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = {"p", "div", "pre", "blockquote", "ul", "ol", "dl", "section", "article", "header", "footer", "table"}
_LINES = {"br", "hr", "li", "dt", "dd", "tr", "td", "th", "caption", "figcaption", "summary", "address", "aside"}

# Beautiful Soup warns about XHTML, and about a page that holds only a link. Both are read rightly.
warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def blocks(data: bytes | str) -> Iterator[Block]:
    page = BeautifulSoup(data, "lxml")
    if page.contains_replacement_characters:
        raise Unreadable("It is not in the encoding that it declares. Save it again as UTF-8.")
    text: list[str] = []
    for part in _walk(page):
        if isinstance(part, str):
            text.append(part)
        else:
            yield _tidy(text)
            yield part
            text = []
    yield _tidy(text)


def _walk(root: Tag, *, structure: bool = True) -> Iterator[Block]:
    """Walk with a stack of our own: tags that are never closed nest deeper than Python's calls can."""
    pending: list[PageElement | str] = [*reversed(root.contents)]
    while pending:
        node = pending.pop()
        if type(node) is str:
            yield node
        elif type(node) is NavigableString:
            yield node.replace("\r", " ").replace("\n", " ")
        elif not isinstance(node, Tag) or node.name in _UNSEEN or node.has_attr("hidden"):
            continue
        elif node.name == "pre":
            yield f"\n\n{node.get_text()}\n\n"
        elif structure and node.name in _HEADINGS:
            yield Heading(_HEADINGS[node.name], _line(node).rstrip("¶# "))
        elif structure and node.name == "table" and not node.find(["table", "h1", "h2"]):
            yield from (f"\n\n{_line(caption)}" for caption in node.find_all("caption"))
            rows = (row for row in node.find_all("tr") if not row.has_attr("hidden"))
            yield Table([" | ".join(map(_line, row.find_all(["td", "th"], recursive=False))) for row in rows])
        else:
            before, after = _surround(node)
            pending += [after, *reversed(node.contents), before]


def _surround(tag: Tag) -> tuple[str, str]:
    if tag.name in _PARAGRAPHS or tag.name in _HEADINGS:
        return "\n\n", "\n\n"
    if tag.name in _LINES:
        return "\n- " if tag.name == "li" else "\n", ""
    link = str(tag.get("href", ""))
    return "", f" ({link})" if link.startswith(("http://", "https://")) and link not in tag.get_text() else ""


def _line(tag: Tag) -> str:
    return one_line("".join(map(str, _walk(tag, structure=False))))


def _tidy(text: list[str]) -> str:
    lines = "\n".join(map(one_line, "".join(text).split("\n")))
    paragraphs = re.sub(r"(?m)^-\n+", "- ", lines).split("\n\n")
    return "\n\n".join(filter(None, (paragraph.strip() for paragraph in paragraphs)))
