"""A report as one HTML page that loads nothing."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from .report import Report
from .results import MATCHER
from .tables import tables

WIDEST_MATRIX = 24


def render_page(report: Report) -> str:
    source = files("agent_core.evaluation").joinpath("page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(source)
    # A terminal is read from its end, and a page from its top.
    ordered = sorted(tables(report, widest_matrix=WIDEST_MATRIX), key=lambda t: (not t.lines, t.title != "Summary"))
    runs = [run for run in report.runs if run.judged != MATCHER] or report.runs
    return template.render(report=report, runs=runs, tables=ordered)
