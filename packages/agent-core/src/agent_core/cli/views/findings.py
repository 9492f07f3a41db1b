"""Shows what a check found."""

from pathlib import Path

import click

from ...validation import Finding
from ..output import inert


def show_finding(finding: Finding) -> None:
    file = finding.file
    if file and file.is_relative_to(Path.cwd()):
        file = file.relative_to(Path.cwd())
    place = ":".join(str(part) for part in (file, finding.line) if part)
    severity = click.style(finding.severity, fg="red" if finding.severity == "error" else "yellow", bold=True)
    whose = f" in {finding.specialist}" if finding.specialist else ""
    click.echo(f"{inert(place)}{': ' if place else ''}{severity}{inert(whose)} [{finding.check}]")
    click.echo("  " + inert(finding.message).replace("\n", "\n  ") + "\n")
