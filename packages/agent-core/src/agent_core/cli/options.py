"""Options that several commands share."""

import shlex

import click

DEFAULT_USER = "local"

user_option = click.option(
    "--user", default=DEFAULT_USER, show_default=True, metavar="NAME", help="Whose conversations and approvals."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output.")


def command_line(*words: str, user: str) -> str:
    """Spell a command for this user to run next."""
    return shlex.join(["agent-core", *words, *(() if user == DEFAULT_USER else ("--user", user))])
