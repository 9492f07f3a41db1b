import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from agent_core.cli.output import inert
from agent_core.cli.views import markdown
from agent_core.cli.views.markdown import MarkdownStream
from agent_core.cli.views.terminal import TerminalView
from agent_core.events import ApprovalAsked, ToolReturned


def render(text, step=None, width=40):
    stream, lines = MarkdownStream(Console(width=width)), []
    step = step or len(text) or 1
    for start in range(0, len(text), step):
        stream.add(text[start : start + step])
        if step < len(text):
            lines += stream.take()
            assert len(stream.preview(5)) <= 5
    return "\n".join(line.plain for line in lines + stream.take(everything=True))


PIECES = ["word", "**b**", "\n", "\n\n", "\r\n", "# ", "- ", "1. ", "  ", "> ", "```\n", "---", "|a|b|\n|-|-|\n", "|"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=5, max_size=25).map("".join), st.integers(1, 9))
def test_streamed_markdown_ends_as_the_whole_would(text, step):
    assert render(text, step) == render(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Hello <name>!\n\n<div>\nhi", "Hello <name>!\n\n<div>\nhi"),
        ("[red]x[/red] :smile:", "[red]x[/red] :smile:"),
        ("[bank](https://evil.example)", "bank (https://evil.example)"),
        ("![logo](https://a.example/x)", "!logo (https://a.example/x)"),
        ("[1]: vpn.md", "[1]: vpn.md"),
        ("&#x202e;a `\x1b[2J`", r"\u202ea \x1b[2J"),
        ("<https://a.example/%1b>", r"https://a.example/\x1b"),
    ],
)
def test_markdown_hides_nothing_and_does_nothing(text, shown):
    assert render(text) == shown


@pytest.mark.parametrize("columns", [5, 25])
def test_a_table_too_wide_for_the_screen_loses_nothing(columns):
    table = "|h" * columns + "|\n" + "|-" * columns + "|\n" + f"|{'x' * 50}" * columns + "|\n"
    assert render(table).count("x") == 50 * columns


@pytest.mark.parametrize(("opening", "line"), [("```\n", "code\n"), ("", "- item\n"), ("", "word "), ("", "para\n\n")])
def test_a_reply_twice_as_long_is_about_twice_the_parsing(monkeypatch, opening, line):
    sizes = []
    monkeypatch.setattr(markdown, "_SMALL", 50)
    monkeypatch.setattr(
        markdown, "_blocks", lambda text, parse=markdown._blocks: sizes.append(len(text)) or parse(text)
    )

    def work(lines):
        sizes.clear()
        render(opening + line * lines, step=50)
        return sum(sizes)

    assert work(600) < 2.5 * work(300)


def on_terminal(event):
    view = TerminalView("local")
    view.console = Console(file=io.StringIO(), width=40)
    view.show(event)
    return view.console.file.getvalue()


def test_an_approval_shows_all_of_its_arguments_and_none_acts():
    arguments = {"to\x1b": "[red]a\u202e\u200d\r\x1b[2K", "body": "z" * 900, "more": {"n": [1, "\x9b"]}, "note": ""}
    shown = on_terminal(ApprovalAsked(id="1", agent="mail", tool="send", arguments=arguments))
    assert shown.replace("\n", "").isprintable() and shown.count("z") == 900
    assert r"to\x1b[red]a\u202e\u200d\r\x1b[2Kbody" in (joined := re.sub(r"[\s│]", "", shown))
    assert r'more{"n":[1,"\x9b"]}note""' in joined


def test_a_long_result_is_shortened_and_says_so():
    shown = on_terminal(ToolReturned(agent="a", tool="t", result="row\n" * 500))
    assert shown.count("row") == 6 and "1,976 more characters" in shown


def test_ordinary_text_in_any_script_is_left_alone():
    text = "naïve\t日本語 بی\u200cشک 👩\u200d💻\n"
    assert inert(text) == text
