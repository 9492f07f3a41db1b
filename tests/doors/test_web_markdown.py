"""The web chat's Markdown: what it lets through, and how it streams."""

import asyncio
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core.doors.web import live
from agent_core.doors.web.markdown import render, render_start
from agent_core.events import Error, Text

PIECES = [
    *("\n", "\n\n", "\r\n", "    ", "- ", "1. ", "2", "> ", "# ", "```", "---", "===", "**", "`", "some more words "),
    *("| a | b |\n", "|--:|-|\n", "[x](", "![x](", ")", "<", ">", '"', "'", "&#106;", "[r]: ", "[r]", "<img src=x>"),
    *("https://a.example/p", "javascript:alert(1)", "data:image/png;base64,AA", "//b.example", "mailto:a@b.example"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=50).map("".join)
TAGS = "a bdi blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"


def streamed(text, size):
    async def events():
        for start in range(0, len(text), size):
            yield Text(agent="a", delta=text[start : start + size])
        yield Error(conversation=None, code="cancelled", message="")

    async def read():
        return [event async for event in live.with_html(events()) if isinstance(event, live.Html)]

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        parts = runner.run(read())
    return "".join(part.settled for part in parts) + (parts[-1].open if parts else "")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts)
def test_no_text_makes_an_element_that_runs_or_loads_anything(text):
    for element in BeautifulSoup(render(text), "html.parser").find_all():
        assert element.name in TAGS.split()
        assert element.attrs.keys() <= {"class", "href", "title", "target", "rel", "start"}
        assert re.match("https?://|mailto:", element.get("href", "https://"))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts, st.integers(1, 30))
def test_a_streamed_reply_ends_as_the_whole_one_renders(text, size):
    assert streamed(text, size) == render(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[bank.example](https://bank.example@other.example/x)", "bank.example other.example"),
        ("[shop](https://\u0430pple.example)", "shop xn--pple-43d.example"),
        ("![chart](https://a.example/c.png)", "Image: chart a.example"),
    ],
)
def test_a_link_says_where_it_leads(text, shown):
    assert BeautifulSoup(render(text), "html.parser").text.strip() == shown


@pytest.mark.parametrize(
    "text", ["A sentence.\n\n" * 800, "word " * 2000, "```\n" + "line\n" * 2000, "- item\n" * 1500]
)
def test_streaming_parses_each_character_a_bounded_number_of_times(text, monkeypatch):
    parsed = []
    monkeypatch.setattr(live, "render_start", lambda part: parsed.append(len(part)) or render_start(part))
    streamed(text, 4)
    assert len(text) <= sum(parsed) <= 11 * len(text)


@pytest.mark.parametrize("start", ["- " * 30 + "deep\n", "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "a\n" * 200])
def test_markdown_that_is_too_deep_or_too_costly_is_shown_as_written(start):
    assert render(start + "\nThe end.") == f'<p class="verbatim">{start}\nThe end.</p>'
