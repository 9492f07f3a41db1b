"""`agent-core up`."""

import sys

import click

from ..project import load_settings


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--free-ports", is_flag=True, help="Give every process a free port, in place of the one that it names.")
@click.argument("then", nargs=-1, metavar="[COMMAND]...")
def command(free_ports: bool, then: tuple[str, ...]) -> None:
    """Run the processes in processes.toml, until Ctrl+C or until COMMAND has ended."""
    project = load_settings().project

    from ..processes.plan import read_plan
    from ..processes.running import run_all

    sys.exit(run_all(read_plan(project, free_ports=free_ports), project, then))
