"""`agent-core mcp`."""

import os
import sys
from pathlib import Path

import click

from ..options import user_option
from ..project import load_settings, run


@click.command()
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder, for a client that starts servers somewhere else.",
)
@user_option
def command(project: Path | None, user: str) -> None:
    """Serve MCP on standard input and output, for a desktop or editor client."""
    if project:
        # Specialists find their own variables from the current folder.
        os.chdir(project)
    settings, stdout = load_settings(), sys.stdout

    from ...doors.mcp.stdio import serve_stdio
    from ...turn import Caller
    from ..opening import open_runtime

    async def main() -> None:
        async with open_runtime(settings) as runtime:
            await serve_stdio(runtime, Caller(user), stdout)

    run(main())
