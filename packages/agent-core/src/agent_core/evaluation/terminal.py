"""A report for the terminal."""

from collections.abc import Callable

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from .report import Report
from .tables import tables

MOST_ROWS = 20
_STYLES = {"good": "green", "bad": "red", "": ""}


def print_report(report: Report, console: Console, inert: Callable[[str], str]) -> None:
    """`inert` makes other people's text safe to print."""

    def say(text: str, style: str = "") -> None:
        console.print(Text(inert(text), style), soft_wrap=True)

    for note in report.notes:
        say(note)
    longest = max((len(name) for run in report.runs for name in run.specialists), default=0)
    for table in tables(report, widest_matrix=(console.width - max(longest, 21)) // (longest + 3)):
        say(f"\n{table.title}", "bold")
        for line in table.lines:
            say(line)
        # Each message that changed hands is listed, since a log may be all that a reviewer has.
        rows = table.rows if table.lines else table.rows[:MOST_ROWS]
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
        for place, name in enumerate(table.header):
            grid.add_column(Text(name), justify="left" if place < table.words else "right", overflow="fold")
        for row in rows:
            grid.add_row(*(Text(inert(_brief(cell.text)), _STYLES[cell.tone]) for cell in row))
        if rows:
            console.print(grid)
        if hidden := len(table.rows) - len(rows):
            say(f"and {hidden:,} more, which --html and --json list", "dim")
    console.print()
    for failure in report.failures:
        say(f"Failed. {failure}", "bold red")
    if report.passed and report.comparisons:
        say("No case regressed.", "bold green")


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 240 else f"{line[:240]}…"
