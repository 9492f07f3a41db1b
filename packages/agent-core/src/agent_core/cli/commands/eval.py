"""`agent-core eval`."""

import sys
from collections.abc import Generator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..options import json_option
from ..output import inert, print_json
from ..project import load_settings

if TYPE_CHECKING:
    from ...evaluation.report import Progress

_FILE = click.Path(dir_okay=False, path_type=Path)


def _share(_context: click.Context, _option: click.Parameter, given: str | None) -> float | None:
    if given is None:
        return None
    try:
        share = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise click.BadParameter("give a share from 0 to 1, such as 0.9, or a percentage, such as 90%.")
    return share


@click.command("eval")
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--min-accuracy", metavar="X", callback=_share, help="Fail under this share, such as 0.9 or 90%.")
@click.option("--baseline", type=_FILE, help="List what changed since this was saved, and fail on a regression.")
@click.option("--save-baseline", type=_FILE, help="Save who takes each case, unless the run fails.")
@click.option("--mode", "modes", metavar="NAME", multiple=True, help="Run in this mode. Repeat it to compare modes.")
@click.option("--matcher-only", is_flag=True, help="Call no model, even if one is configured.")
@click.option("--concurrency", type=click.IntRange(1, 256), default=8, show_default=True, help="Cases at a time.")
@click.option("--html", type=_FILE, help="Also write the report as one page.")
@json_option
def command(
    files: tuple[Path, ...],
    min_accuracy: float | None,
    baseline: Path | None,
    save_baseline: Path | None,
    modes: tuple[str, ...],
    matcher_only: bool,
    concurrency: int,
    html: Path | None,
    as_json: bool,
) -> None:
    """Measure routing and tool choice, and gate on a baseline.

    FILES hold cases, as YAML, JSON Lines or CSV. Without any, the specialists' examples are the cases. Without a
    model, the matcher alone is judged.
    """
    if modes and matcher_only:
        raise click.UsageError("--mode needs a model, so it cannot go with --matcher-only.")
    _check_target(save_baseline, [*files, html])
    _check_target(html, [*files, baseline])

    from rich.console import Console

    from ...evaluation.baseline import format_baseline
    from ...evaluation.report import Plan, evaluate
    from ...evaluation.terminal import print_report
    from ...registry import AgentRegistry

    settings = load_settings()
    plan = Plan(
        files=files,
        modes=modes,
        matcher_only=matcher_only,
        baseline=baseline,
        min_accuracy=min_accuracy,
        concurrency=concurrency,
    )
    # A tool that prints must not corrupt the JSON.
    with _progress() as progress, redirect_stdout(sys.stderr):
        report = evaluate(plan, AgentRegistry.discover(settings.agents, offline=matcher_only), settings, progress)
    if as_json:
        print_json(report)
    else:
        print_report(report, Console(width=None if sys.stdout.isatty() else 120), inert)
    if html:
        from ...evaluation.page import render_page

        _write(html, render_page(report))
    if save_baseline and report.passed:
        _write(save_baseline, format_baseline(report.runs))
    elif save_baseline:
        click.echo("The baseline was not saved. To accept this run, give --save-baseline alone.", err=True)
    if not report.passed:
        sys.exit(1)


@contextmanager
def _progress() -> Generator["Progress"]:
    from functools import partial

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:
        yield lambda title, total: partial(bars.advance, bars.add_task(title, total=total))


def _check_target(target: Path | None, others: list[Path | None]) -> None:
    """Refuse now what would otherwise fail after the model has been paid, or destroy a file of cases."""
    if target is None:
        return
    if target.suffix.lower() in (".yaml", ".yml", ".csv", ".tsv", ".jsonl", ".ndjson"):
        raise click.UsageError(inert(f"{target} is named like a file of cases. Write to a .json or .html file."))
    if target.resolve() in [other.resolve() for other in others if other]:
        raise click.UsageError(inert(f"{target} is given twice, and would be overwritten. Choose another file."))
    if not target.parent.is_dir():
        raise click.UsageError(inert(f"There is no folder {target.parent} to write {target.name} in."))


def _write(path: Path, text: str) -> None:
    try:
        with click.open_file(path, "wb", atomic=True) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise click.ClickException(inert(f"{path} cannot be written: {error.strerror}.")) from None
    click.echo(inert(f"Wrote {path}"), err=True)
