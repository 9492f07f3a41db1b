import click

from ..options import json_option
from ..output import print_json
from ..project import load_settings


@click.command("validate")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--deploy", is_flag=True, help="Also check the deployment files.")
@json_option
def command(strict: bool, deploy: bool, as_json: bool) -> None:
    """Find mistakes in the settings and the specialists.

    It calls no model and contacts no service; `doctor` does.
    """
    import atexit
    import gc

    # The last collection would walk all that the framework and the specialists loaded, only to exit.
    atexit.register(gc.freeze)

    from ...validation import validate
    from ..views.findings import show_finding
    from ..views.wording import count

    if deploy:
        from ...deployment.checks import check_deployment

        report = validate(load_settings, [check_deployment])
    else:
        report = validate(load_settings)
    findings = sorted(report.findings, key=lambda each: (each.severity, str(each.file or ""), each.line or 0))
    errors = sum(finding.severity == "error" for finding in findings)
    ok = not (findings if strict else errors)
    if as_json:
        listed = [vars(finding) | {"file": finding.file and str(finding.file)} for finding in findings]
        print_json({"ok": ok, "specialists": report.specialists, "findings": listed})
    else:
        for finding in findings:
            show_finding(finding)
        found = f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}" if findings else "no problems"
        click.secho(f"Checked {count(len(report.specialists), 'specialist')}: {found}.", bold=True)
    if not ok:
        raise SystemExit(1)
