"""`agent-core init`."""

from pathlib import Path

import click

from ..output import inert


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--source",
    metavar="PATH|URL",
    help="Where the project gets agent-core: a checkout, a folder of wheels or a git URL[@revision]. "
    "Default: where this one came from.",
)
@click.option("--editable", is_flag=True, help="Link to the checkout, instead of building its wheels into the project.")
def command(folder: Path, source: str | None, editable: bool) -> None:
    """Make a standalone project with one specialist."""
    from ...scaffolding.projects import create_project
    from ...scaffolding.sources import find_source

    create_project(folder, find_source(source, editable=editable))
    click.echo(
        f"Made a project in {inert(str(folder))}. In that folder:\n"
        "  uv run pytest                      install it and run its tests\n"
        "  uv run agent-core chat             talk to it\n"
        "  uv run agent-core scaffold NAME    add a specialist"
    )
