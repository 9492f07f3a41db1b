import click

from ..options import DEFAULT_USER, json_option
from ..output import inert, print_json
from ..project import load_settings, run

_COLOURS = {"ok": "green", "failed": "red", "skipped": "yellow"}


@click.command("doctor")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="The longest wait for any one part. Default: 30, or 120 with --remote.",
)
@click.option(
    "--remote",
    is_flag=False,
    flag_value="",
    metavar="[URL]",
    help="Try what azd deployed instead, or the server at this URL or with this service's name.",
)
@json_option
def command(timeout: float | None, remote: str | None, as_json: bool) -> None:
    """Try the credential, models, store and services.

    Each model is sent one short request.
    """
    import logging

    from ...errors import ConfigError
    from ...registry import AgentRegistry
    from ...validation.doctor import Diagnosis, diagnose

    try:
        settings = load_settings()
        if remote is None:
            registry = AgentRegistry.discover(settings.agents)
            registry.use_hosted_agents(settings)
            work = diagnose(settings, registry, timeout or 30)
        else:
            from ..chat.smoke import try_deployment
            from ..chat.targets import find_target

            work = try_deployment(find_target(settings, remote, DEFAULT_USER), settings, timeout or 120)
    except ConfigError as error:
        found = [Diagnosis(part="settings", status="failed", message=str(error))]
    else:
        if settings.log_level == "warning":
            # Its warnings would repeat the report.
            logging.getLogger("agent_core").setLevel(logging.ERROR)
        found = run(work)
    failures = sum(each.status == "failed" for each in found)
    if as_json:
        print_json({"ok": not failures, "checks": found})
    else:
        for each in found:
            status = click.style(f"{each.status:<8}", fg=_COLOURS[each.status], bold=True)
            took = f" in {each.seconds:.1f} s" if each.seconds >= 0.1 else ""
            click.echo(status + inert(f"{each.part}{took}\n{each.message}").replace("\n", "\n" + " " * 8))
        click.secho(f"\n{failures} of {len(found)} failed." if failures else "\nNothing failed.", bold=True)
    if failures:
        raise SystemExit(1)
