"""`agent-core hosting`."""

import click

from ..output import inert
from ..project import load_settings


@click.group("hosting")
def command() -> None:
    """Prepare the project for Azure. `azd up` runs check, stage and grant by itself."""


@command.command()
@click.argument("specialist")
def add(specialist: str) -> None:
    """Give a specialist a hosted agent of its own, which the router then calls."""
    from ...deployment.hosting import host_specialist
    from ...registry import AgentRegistry

    if host_specialist(load_settings().project, specialist, AgentRegistry.discover()):
        click.echo(f"azure.yaml now gives {inert(specialist)} its own hosted agent. Run `azd up` to deploy it.")
    else:
        click.echo(f"{inert(specialist)} already has its own hosted agent in azure.yaml.")


@command.command()
def check() -> None:
    """Check only what would be deployed. `validate --deploy` checks this machine's settings too."""
    from ...deployment.checks import check_deployment
    from ...registry import AgentRegistry
    from ..views.findings import show_finding

    findings = check_deployment(load_settings(), AgentRegistry.discover())
    for finding in findings:
        show_finding(finding)
    if any(finding.severity == "error" for finding in findings):
        raise click.ClickException("The deployment would not work. Correct the errors above.")
    click.echo("The deployment files have no errors.")


@command.command()
def stage() -> None:
    """Put together the package for Azure Functions."""
    from ...deployment import staging

    click.echo(f"The function app is in {staging.stage(load_settings())}")


@command.command()
def grant() -> None:
    """Give each deployed hosted agent its roles. It is safe to repeat."""
    from ...deployment import grants
    from ...deployment.plan import Plan
    from ...registry import AgentRegistry

    plan = Plan(load_settings().project)
    if not (needed := list(grants.grants_of(plan, AgentRegistry.discover()))):
        click.echo("No hosted agent is deployed, so there is nothing to grant.")
        return
    with grants.sign_in(plan) as azure:
        for each in needed:
            grants.put(azure, each)
            click.echo(f"Granted: {inert(each.purpose)}.")
    click.echo("A new role can take some minutes to work.")
