import csv
import io
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core.knowledge import readers
from agent_core.knowledge.passages import PASSAGE_LENGTH, Heading, Table, cut
from agent_core.knowledge.readers.csv import blocks as csv_blocks

from .samples import PICTURE, docx, paragraph, pdf, run, table


@pytest.fixture
def read(folder, write):
    def read(name, content):
        write(name, content)
        document = readers.read(folder, name)
        assert document.problem is None
        return [(passage.source, passage.text) for passage in document.passages]

    return read


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_markdown_is_cited_by_its_headings(read, newline, encoding):
    text = "---\nowner: Zoë\n---\n# Leave\n<!-- draft -->\n## Days\n25 a year.\n```\n# code\n```\nSick\n----\nCall in."
    assert read("A.MD", text.replace("\n", newline).encode(encoding)) == [
        ("A.MD", "owner: Zoë"),
        ("A.MD > Leave > Days", "25 a year.\n```\n# code\n```"),
        ("A.MD > Leave > Sick", "Call in."),
    ]


def test_a_heading_with_nothing_below_it_is_still_found(read):
    assert [text for _, text in read("a.md", "# Closed on Fridays\n# Doors lock at six")] == [
        "Closed on Fridays",
        "Doors lock at six",
    ]


def test_each_part_of_a_long_table_keeps_its_header(read):
    passages = read("a.md", "| Room | Seats |\n|--|--|\n" + "".join(f"| Room {n} | {n} |\n" for n in range(200)))
    assert len(passages) > 1
    assert all(text.startswith("| Room | Seats |\n| Room ") for _, text in passages)


def test_html_gives_what_a_reader_sees_in_the_encoding_it_declares(read):
    page = """<html><head><meta charset="windows-1252"><title>T</title><style>p {}</style></head><body><nav>Menu</nav>
    <h1>Caf<b>é</b></h1><script>secret()</script><!-- note --><p hidden>old<p>Tea &amp;
    cake cost €3.<ul><li>One<li><a href="https://example.org/two">Two</a></ul>
    <table><tr><th>Day<th>Soup<tr><td>Monday<td><p>Leek</table>"""
    assert read("a.htm", page.encode("cp1252")) == [
        ("a.htm > Café", "Tea & cake cost €3.\n\n- One\n- Two (https://example.org/two)\n\nDay | Soup\nMonday | Leek")
    ]


def test_html_that_declares_no_encoding_is_utf_8(read):
    assert read("a.html", "<p>Zoë paid €3</p>") == [("a.html", "Zoë paid €3")]


def test_merged_cells_keep_their_neighbours_in_their_columns(read):
    page = "<table><tr><th>Site<th>Mon<th>Tue<tr><td rowspan=2>Leeds<td>9<td>10<tr><td colspan=2>shut<tr><td>York<td>8"
    assert read("a.html", page) == [("a.html", "Site | Mon | Tue\nLeeds | 9 | 10\nLeeds | shut | shut\nYork | 8")]


def test_html_whose_tags_are_never_closed_is_read_to_the_end(read):
    assert read("a.html", "<div><font>" * 1500 + "The end") == [("a.html", "The end")]


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_is_cited_by_page_even_when_it_forbids_editing(read, password):
    assert read("a.pdf", pdf("First", "", "Third", password=password)) == [
        ("a.pdf > page 1", "First"),
        ("a.pdf > page 3", "Third"),
    ]


def test_a_pdf_with_one_scanned_page_is_served_and_the_page_is_named(folder, write):
    write("a.pdf", pdf("First", PICTURE))
    document = readers.read(folder, "a.pdf")
    assert [passage.text for passage in document.passages] == ["First"]
    assert "page 2" in document.problem.lower()


def test_word_gives_tables_footnotes_content_controls_and_changes_as_accepted(read):
    changed = f"{run('Take ')}<w:del><w:r><w:delText>20</w:delText></w:r></w:del><w:ins>{run('25 days')}</w:ins>"
    [(source, text)] = read(
        "a.docx",
        docx(
            paragraph("Leave", "berschrift1"),
            paragraph(changed + '<w:r><w:footnoteReference w:id="1"/></w:r>'),
            f"<w:sdt><w:sdtContent>{paragraph('Ask first')}</w:sdtContent></w:sdt>",
            table(["Years", "Days"], ["5", "30"]),
            footnote="Pro rata",
        ),
    )
    assert source == "a.docx > Leave"
    assert text.startswith("Take 25 days[1]\n\nAsk first\n\nYears | Days\n5 | 30\n\n1. Pro rata")


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ('Room,Rate\nLoft,"4,5"\n', 2),
        ("\ufeffRoom;Rate\r\nLoft;4,5\r\n", 2),
        ("sep=;\r\nRoom;Rate\r\nLoft;4,5\r\n", 2),
        ("Room\tRate\t\t\nLoft\t4,5\t\t\n", 2),
        ('Room, Rate\n\n,\nLoft, "4,5"', 4),
        ("Rooms, by rate;\n;\nRoom;Rate\nLoft;4,5\n", 4),
    ],
)
def test_a_csv_row_is_labelled_however_it_was_saved(read, content, row):
    assert read("a.csv", content)[-1] == (f"a.csv > row {row}", "Room: Loft\nRate: 4,5")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.lists(st.from_regex(r'[a-zé][a-z,;"]{0,4}', fullmatch=True), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_every_csv_value_stays_under_its_own_column(rows, separator):
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows([["A", "B", "C"], *rows])
    passages = cut("a.csv", csv_blocks(saved.getvalue().encode()))
    assert [passage.text for passage in passages] == [f"A: {a}\nB: {b}\nC: {c}" for a, b, c in rows]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.xlsx", lambda: b"PK", "type of file"),
        ("a.txt", lambda: "café".encode("cp1252"), "UTF-8"),
        ("a.csv", lambda: "a,b".encode("utf-16-le"), "UTF-8"),
        ("a.csv", lambda: 'a,b\n"open,1\nlost,2', "quotation marks"),
        ("a.html", lambda: "<p>café</p>".encode("cp1252"), "UTF-8"),
        ("a.md", lambda: " \n", "no text"),
        ("a.html", lambda: "<script>render()</script>", "no text"),
        ("a.pdf", lambda: pdf("Text")[:200], "damaged"),
        ("a.pdf", lambda: pdf("Text", password="secret"), "encrypted"),
        ("a.pdf", lambda: pdf(PICTURE), "OCR"),
        ("a.docx", lambda: b"plain", "damaged"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(100), "encrypted"),
        ("a.docx", lambda: docx(paragraph("a" * readers.MAX_BYTES)), "unpacks to more than 50 MB"),
        ("a.txt", lambda: b"a" * (readers.MAX_BYTES + 1), "larger than 50 MB"),
        ("a.txt", lambda: b"a" * (readers.MAX_CHARACTERS + 1), "10,000,000 characters"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(folder, write, name, make, cause):
    write(name, make())
    document = readers.read(folder, name)
    assert document.passages == []
    assert cause in document.problem


def test_control_characters_reach_no_terminal_and_ligatures_become_letters(read):
    assert read("a.md", "# A\x1b[2J\nof\ufb01ce\x07") == [("a.md > A[2J", "office")]


prose = st.lists(st.sampled_from(["word", "x" * 900, "end. ", " ", "\n", "\n\n", "long phrase " * 20])).map("".join)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(prose | st.builds(Heading, st.integers(1, 3), st.just("#")) | prose.map(lambda row: Table([row]))))
def test_cutting_loses_no_text_and_keeps_passages_short(blocks):
    passages = list(cut("a", blocks))
    written = (
        block.rows[0] if isinstance(block, Table) else block for block in blocks if not isinstance(block, Heading)
    )
    assert all(0 < len(passage.text) <= PASSAGE_LENGTH for passage in passages)
    assert "".join("".join(each.text for each in passages).replace("#", "").split()) == "".join(
        "".join(written).split()
    )


def test_making_the_tool_and_reading_text_import_no_heavy_library(folder, write):
    write("a.txt", "text")
    script = f"""import pathlib, sys
from agent_core import Settings
from agent_core.knowledge import readers, search_tool
folder = pathlib.Path({str(folder)!r})
search_tool("a", folder, Settings())
assert readers.read(folder, "a.txt").passages
print({{"numpy", "openai", "pypdf", "mammoth", "bs4", "markdown_it"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
