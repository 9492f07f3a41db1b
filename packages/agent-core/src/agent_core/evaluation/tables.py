"""A report as titled tables, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .baseline import Comparison
from .report import Report
from .results import MATCHER, Run, Score

_NONE = "\N{EN DASH}"


@dataclass(frozen=True)
class Cell:
    text: str
    tone: str = ""
    """`good` or `bad`."""
    share: float | None = None
    """Drawn as a bar or a shade, where that is possible."""


@dataclass(frozen=True, kw_only=True)
class Table:
    title: str
    lines: Sequence[str] = ()
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """Those that matter most come first."""
    words: int = 1
    """How many columns hold words. The rest hold numbers."""
    is_matrix: bool = False


def tables(report: Report, *, widest_matrix: int) -> Iterator[Table]:
    for run in [run for run in report.runs if run.judged != MATCHER] or report.runs:
        yield _specialists(run)
        if run.confusion:
            yield _confusion(run, widest_matrix)
        if failed := [result for result in run.results if not result.passed]:
            failed.sort(key=lambda result: result.expected or "")
            rows = [_words(r.message, r.expected or _NONE, "; ".join(r.faults), r.source) for r in failed]
            header = ["Message", "Expected", "What happened", "From"]
            yield Table(title=f"Failed cases: {run.judged}", header=header, rows=rows, words=4)
    yield summary(report.runs)
    yield from map(_changes, report.comparisons)


def summary(runs: Sequence[Run]) -> Table:
    """One column for each run, so that modes stand side by side."""
    figures = [dict(_figures(run)) for run in runs]
    rows = [[Cell(name), *(Cell(each.get(name, _NONE)) for each in figures)] for name in figures[-1]]
    return Table(title="Summary", header=["", *(run.judged for run in runs)], rows=rows)


def _figures(run: Run) -> Iterator[tuple[str, str]]:
    total = run.total
    yield "Accuracy", _percent(total.accuracy)
    yield "Cases passed", f"{total.passed:,} of {total.cases:,}"
    yield "Routed with no model call", _percent(total.direct_share)
    yield "Right when so routed", _percent(total.direct_precision)
    if run.judged != MATCHER:
        yield "Model calls a case", f"{run.model_calls / total.cases:.2f}"
        yield "Input tokens a case", f"{run.input_tokens / total.cases:,.0f}"
        yield "Output tokens a case", f"{run.output_tokens / total.cases:,.0f}"
    yield "Median latency", f"{run.median_seconds * 1000:,.0f} ms"
    yield "95th percentile", f"{run.p95_seconds * 1000:,.0f} ms"


def _specialists(run: Run) -> Table:
    def row(name: str, score: Score) -> list[Cell]:
        accuracy = Cell(_percent(score.accuracy), share=score.accuracy)
        return [*_words(name, f"{score.cases:,}"), accuracy, Cell(_percent(score.direct_share))]

    ranked = sorted(run.specialists.items(), key=lambda pair: pair[1].accuracy)
    header = ["Specialist", "Cases", "Accuracy", "No model call"]
    return Table(title=f"Specialists: {run.judged}", header=header, rows=[row(*pair) for pair in ranked])


def _confusion(run: Run, widest: int) -> Table:
    title = f"Confusion: {run.judged}"
    names = [*run.confusion, *sorted({name for row in run.confusion.values() for name in row} - run.confusion.keys())]
    if len(names) > widest:
        pairs = [(count, owner, taker) for owner, row in run.confusion.items() for taker, count in row.items()]
        pairs.sort(key=lambda pair: -pair[0])
        rows = [_words(owner, taker, str(count)) for count, owner, taker in pairs if owner != taker]
        return Table(title=title, header=["Expected", "Went to", "Cases"], rows=rows, words=2)

    def cell(owner: str, taker: str) -> Cell:
        if not (count := run.confusion[owner].get(taker)):
            return Cell("·")
        return Cell(str(count), "good" if owner == taker else "bad", count / run.specialists[owner].cases)

    rows = [[Cell(owner), *(cell(owner, taker) for taker in names)] for owner in run.confusion]
    return Table(title=title, header=["Expected ↓  Went to →", *names], rows=rows, is_matrix=True)


def _changes(comparison: Comparison) -> Table:
    tones = {"regressed": "bad", "fixed": "good"}
    rows = [
        [Cell(c.kind, tones.get(c.kind, "")), *_words(c.message, c.expected or _NONE, c.before, c.after)]
        for c in comparison.changes
    ]
    counts = f"{comparison.compared:,} compared, {len(rows):,} changed, {comparison.added:,} new"
    return Table(
        title=f"Against the baseline: {comparison.judged}",
        lines=[counts, *comparison.summary],
        header=["Change", "Message", "Expected", "Was", "Now"],
        rows=rows,
        words=5,
    )


def _words(*texts: str) -> list[Cell]:
    return [Cell(text) for text in texts]


def _percent(share: float | None) -> str:
    return _NONE if share is None else f"{share:.1%}"
