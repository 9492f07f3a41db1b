"""Options that several commands share."""

import click

user_option = click.option(
    "--user", default="local", show_default=True, metavar="NAME", help="Whose conversations and approvals."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output.")
