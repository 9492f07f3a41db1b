import click

from ..options import json_option
from ..output import inert, print_json
from ..project import load_settings, run

_COLOURS = {"ok": "green", "failed": "red", "skipped": "yellow"}


@click.command("doctor")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="The longest wait for any one part.",
)
@json_option
def command(timeout: float, as_json: bool) -> None:
    """Try the credential, models, store and services.

    Each model is sent one short request.
    """
    import logging

    from ...errors import ConfigError
    from ...registry import AgentRegistry
    from ...validation.doctor import Diagnosis, diagnose

    try:
        settings = load_settings()
        registry = AgentRegistry.discover(settings.agents)
    except ConfigError as error:
        found = [Diagnosis(part="settings", status="failed", message=str(error))]
    else:
        if settings.log_level == "warning":
            # Its warnings would repeat the report.
            logging.getLogger("agent_core").setLevel(logging.ERROR)
        found = run(diagnose(settings, registry, timeout))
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
