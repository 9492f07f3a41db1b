"""`agent-core pack`."""

import click

from ..project import load_settings


@click.command()
def command() -> None:
    """Make a Docker build context for a package whose sources are other folders."""
    from ...deployment.packing import pack

    click.echo(f"The build context is in {pack(load_settings().project)}")
