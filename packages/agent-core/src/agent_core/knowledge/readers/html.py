"""A web page's visible text."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString, PageElement

from ..passages import Block, Heading, Table, Unreadable, one_line

_UNSEEN = {"head", "script", "style", "template", "noscript", "nav", "svg"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = {"p", "div", "pre", "blockquote", "ul", "ol", "dl", "section", "article", "header", "footer", "table"}
_LINES = {"br", "hr", "li", "dt", "dd", "tr", "td", "th", "caption", "figcaption", "summary", "address", "aside"}
_WIDEST_CELL = 30
_REPEATED_LENGTH = 60

# Beautiful Soup warns about XHTML, and about a page that holds only a link. Both are read rightly.
warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def blocks(data: bytes) -> Iterator[Block]:
    # Left to guess, Beautiful Soup takes a short UTF-8 page for Japanese.
    data, marked = EncodingDetector.strip_byte_order_mark(data)
    encoding = marked or EncodingDetector.find_declared_encoding(data, is_html=True) or "utf-8"
    try:
        # Browsers read Latin-1 as Windows' superset of it, and pages rely on that.
        return parse(data.decode("cp1252" if encoding == "iso-8859-1" else encoding))
    except (UnicodeError, LookupError):
        raise Unreadable("It is not in the encoding that it declares, or in UTF-8. Save it again as UTF-8.") from None


def parse(markup: str) -> Iterator[Block]:
    page = BeautifulSoup(markup, "lxml")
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
            yield Table(list(_rows(node)))
        else:
            if node.name == "ol":
                for number, item in enumerate(node.find_all("li", recursive=False), _number(node, "start")):
                    item["value"] = str(_number(item, "value", number))
            before, after = _surround(node)
            pending += [after, *reversed(node.contents), before]


def _rows(table: Tag) -> Iterator[str]:
    """Repeat a merged cell in each place that it covers, so that the cells beside it stay under their columns."""
    above: dict[int, tuple[str, int]] = {}
    for row in table.find_all("tr", hidden=False):
        cells, column = above, 0
        for cell in row.find_all(["td", "th"], recursive=False):
            text = _line(cell)
            for _ in range(min(_number(cell, "colspan"), _WIDEST_CELL) or 1):
                while column in cells:
                    column += 1
                cells[column] = text, _number(cell, "rowspan")
                text = text[:_REPEATED_LENGTH]
        yield " | ".join(cells[column][0] for column in sorted(cells))
        above = {
            column: (text[:_REPEATED_LENGTH], rows - 1)
            for column, (text, rows) in cells.items()
            if rows > 1 and column < _WIDEST_CELL
        }


def _number(tag: Tag, attribute: str, default: int = 1) -> int:
    return int(value) if re.fullmatch(r"\d{1,6}", value := str(tag.get(attribute))) else default


def _surround(tag: Tag) -> tuple[str, str]:
    if tag.name in _PARAGRAPHS or tag.name in _HEADINGS:
        return "\n\n", "\n\n"
    if tag.name == "li":
        return f"\n{tag['value']}. " if tag.has_attr("value") else "\n- ", ""
    if tag.name in _LINES:
        return "\n", ""
    link = str(tag.get("href", ""))
    return "", f" ({link})" if link.startswith(("http://", "https://")) and link not in tag.get_text() else ""


def _line(tag: Tag) -> str:
    return one_line("".join(map(str, _walk(tag, structure=False))))


def _tidy(text: list[str]) -> str:
    lines = "\n".join(map(one_line, "".join(text).split("\n")))
    paragraphs = re.sub(r"(?m)^(-|\d+\.)\n+", r"\1 ", lines).split("\n\n")
    return "\n\n".join(filter(None, (paragraph.strip() for paragraph in paragraphs)))
