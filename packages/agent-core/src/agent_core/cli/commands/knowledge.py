"""`agent-core knowledge`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import click

from ..options import json_option
from ..output import inert, print_json
from ..project import load_registry, load_settings, run

if TYPE_CHECKING:
    from ...knowledge.upkeep import Report, Upkeep
    from ...knowledge.vector_store import Progress
    from ...settings import Settings

Verb = Literal["status", "upload", "delete"]
agent_option = click.option("--agent", metavar="NAME", help="Only this specialist.")


@click.group("knowledge")
def command() -> None:
    """Check specialists' documents, and keep their Foundry vector stores in step."""


@command.command()
@agent_option
@json_option
def status(agent: str | None, as_json: bool) -> None:
    """Name the files that cannot be read, and what an upload would change."""
    _run("status", agent, as_json)


@command.command()
@agent_option
@json_option
def upload(agent: str | None, as_json: bool) -> None:
    """Upload new and changed files, and remove those that are gone."""
    differences = [report.difference for report in _run("upload", agent, as_json) if report.difference]
    if any(each.failed or each.ingesting or each.to_upload for each in differences):
        raise click.ClickException("Some files are not searchable on Foundry yet. Run this again to retry them.")


@command.command()
@agent_option
@json_option
def delete(agent: str | None, as_json: bool) -> None:
    """Delete the vector stores and their files. The folders are left alone."""
    _run("delete", agent, as_json)


def _run(verb: Verb, agent: str | None, as_json: bool) -> list["Report"]:
    from ...knowledge.upkeep import Upkeep

    settings = load_settings()
    registry = load_registry(settings)
    chosen = [each for each in ([registry[agent]] if agent else registry) if each.config.file_search_enabled]
    if not chosen and (agent or verb == "upload"):
        raise click.ClickException("There are no documents: no such specialist sets `file_search_enabled`.")
    jobs = [Upkeep(each.name, each.folder / each.config.knowledge, settings, _progress(each.name)) for each in chosen]
    reports = run(_work(verb, jobs, settings))
    if as_json:
        print_json(reports)
    else:
        lines = [line for report in reports for line in _describe(verb, report)]
        click.echo(inert("\n".join(lines or ["No specialist sets `file_search_enabled`."])))
    return reports


async def _work(verb: Verb, jobs: list["Upkeep"], settings: "Settings") -> list["Report"]:
    from ...knowledge.upkeep import connect
    from ...models.endpoints import endpoint_of, provider_of

    if verb == "status" and provider_of(settings) != "foundry":
        return [await job.status(None) for job in jobs]
    async with connect(settings) as sdk:
        if not endpoint_of(settings).is_project:
            click.echo(
                "warning: A key reaches the resource's vector stores, not the project's. "
                "For a hosted agent's, unset AZURE_OPENAI_API_KEY and run `az login`.",
                err=True,
            )
        return [await getattr(job, verb)(sdk) for job in jobs]


def _progress(agent: str) -> "Progress":
    shown: object = None

    def show(step: str, done: int, total: int) -> None:
        nonlocal shown
        line = f"{agent}: {step.lower()} {done:,} of {total:,}"
        if sys.stderr.isatty():
            click.echo(f"\r{line:<70}", err=True, nl=done == total)
        elif shown != (stage := (step, done // max(total // 10, 25), done == total)):
            click.echo(line, err=True)
            shown = stage

    return show


def _describe(verb: Verb, report: "Report") -> Iterator[str]:
    from ..views.wording import count

    if verb == "delete":
        deleted = f"deleted {report.vector_store} and its {count(len(report.removed), 'file')}"
        yield f"{report.agent}: {deleted if report.vector_store else 'no vector store'}"
        return
    yield f"{report.agent}: {count(report.files or 0, 'file')} in {report.folder}"
    yield from (f"  not read: {name}. {why}" for name, why in report.unreadable.items())
    if not (difference := report.difference):
        return
    if not report.vector_store:
        yield "  no vector store, so the folder itself is searched. `agent-core knowledge upload` makes one."
        return
    changes = f"{len(report.uploaded)} uploaded, {len(report.removed)} removed, " if verb == "upload" else ""
    yield f"  {report.vector_store}: {changes}{difference.current} up to date"
    yield from (f"  to upload: {name}" for name in difference.to_upload)
    yield from (f"  to remove: {name}" for name in difference.to_remove)
    yield from (f"  still ingesting: {name}" for name in difference.ingesting)
    yield from (f"  failed: {name}. {why}" for name, why in difference.failed.items())
