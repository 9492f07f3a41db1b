"""`agent-core scaffold`."""

import re
import sys

import click

from ..output import inert


@click.command("scaffold")
@click.argument("name")
@click.option("--description", metavar="TEXT", help="One sentence that says what it is for.")
@click.option(
    "--example", "examples", metavar="TEXT", multiple=True, help="A message that should reach it. Repeatable."
)
@click.option("--yaml", is_flag=True, help="Declare it in agent.yaml instead of Python.")
@click.option("--mcp", metavar="NAME:URL", multiple=True, help="Give it an MCP server's tools. Repeatable.")
@click.option("--knowledge", is_flag=True, help="Give it a folder of documents to answer from.")
@click.option("--remote", metavar="URL", help="Have the A2A agent at this address answer for it.")
@click.option("--template", metavar="PATH|URL", help="Use your team's copier template.")
@click.option("--no-install", is_flag=True, help="Leave installing to the next `uv run`.")
def command(
    name: str,
    description: str | None,
    examples: tuple[str, ...],
    yaml: bool,
    mcp: tuple[str, ...],
    knowledge: bool,
    remote: str | None,
    template: str | None,
    no_install: bool,
) -> None:
    """Add a specialist to this project, and install it."""
    from ...scaffolding.blueprint import Blueprint
    from ...scaffolding.names import check_name
    from ...scaffolding.specialists import add_specialist, current_project

    project = current_project()
    check_name(name, project)
    ask = sys.stdin.isatty() and sys.stdout.isatty()
    if description is None:
        description = f"Helps with {name.replace('-', ' ').replace('_', ' ')}."
        if ask:
            description = str(click.prompt("What is it for, in one sentence?", default=description, prompt_suffix=" "))
            examples = examples or _ask_for_examples()
    blueprint = Blueprint(
        name=name,
        description=description,
        examples=examples,
        yaml=yaml,
        mcp=mcp,
        knowledge=knowledge,
        remote=remote,
        template=template,
    )
    if not no_install and sys.stderr.isatty():
        click.echo("Installing. The first time, this downloads the project's dependencies.", err=True)
    folder = add_specialist(project, blueprint, install=not no_install, ask=ask)
    wanted = "about 20 examples" if remote else "about 20 examples and its own tools"
    click.echo(
        f"Added {inert(str(folder))}. Give it {wanted}. Then, in the project's folder:\n"
        f"  uv run pytest agents/{name}\n"
        "  uv run agent-core validate\n"
        "  uv run agent-core chat"
    )
    if variables := dict.fromkeys(re.findall(r"\$\{(\w+)\}", " ".join([*mcp, remote or ""]))):
        click.echo(f"It needs {', '.join(variables)}, in .env, for `validate` in CI, and in azure.yaml to deploy.")


def _ask_for_examples() -> tuple[str, ...]:
    click.echo("Type messages that should reach it, one a line. An empty line ends the list.")
    return tuple(iter(lambda: str(click.prompt("Example", default="", show_default=False)).strip(), ""))
