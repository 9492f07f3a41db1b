"""Writes docs/commands.md and docs/settings.md from the source: `uv run python scripts/references.py`."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
from pydantic import BaseModel

from agent_core.cli import main
from agent_core.settings import Settings, variables_of

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by scripts/references.py from the source. Do not edit. -->"

COMMANDS = """\
# Commands

Every command takes `--help`, and `python -m agent_core` is the same program. In a uv project, put `uv run` first.

The exit status is 0 on success, 1 on a failure or an interruption, and 2 on wrong usage. With `--json`, standard output
holds only JSON, and a failure outside a turn, such as a bad setting, is one message on standard error."""

SETTINGS = """\
# Settings

The first of these that gives a setting wins: a command's option, the environment, `.env`, `agent-core.toml`. Both files
are in the project's folder, and [validation](validation.md#how-files-are-read) says how they are read.

```toml
mode = "skills"
allowed_models = ["gpt-5.4-mini", "gpt-5.4"]
```

```sh
AGENTCORE_MODE=skills
AGENTCORE_ALLOWED_MODELS=gpt-5.4-mini,gpt-5.4
```

An empty variable counts as unset. Where a setting has two variables, the first wins. Keep keys in the environment
or in `.env`, since `agent-core.toml` is committed. In Python, `Settings.load()` reads all of this, and `Settings(...)`
takes only what it is given."""


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |" for row in rows]
    titles = list(header)
    return "\n".join([f"| {' | '.join(titles)} |", "|---" * len(titles) + "|", *lines])


def children(context: click.Context) -> list[click.Context]:
    group = context.command
    if not isinstance(group, click.Group):
        return []
    return [click.Context(group.get_command(context, name), context, name) for name in group.list_commands(context)]


def describe_command(context: click.Context, level: int) -> Iterator[str]:
    command = context.command
    yield f"{'#' * level} {context.command_path.partition(' ')[2]}"
    if not isinstance(command, click.Group):
        yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    yield inspect.cleandoc(command.help or "")
    options = [option.get_help_record(context) for option in command.params if isinstance(option, click.Option)]
    if rows := [(f"`{spelling}`", meaning) for spelling, meaning in filter(None, options)]:
        yield table(["Option", "Meaning"], rows)
    for child in children(context):
        yield from describe_command(child, level + 1)


def commands_page() -> Iterator[str]:
    commands = children(click.Context(main, info_name="agent-core"))
    yield COMMANDS
    rows = [(f"[`{each.info_name}`](#{each.info_name})", each.command.get_short_help_str(200)) for each in commands]
    yield table(["Command", "Does"], rows)
    for each in commands:
        yield from describe_command(each, 2)


def docstrings(group: type[BaseModel]) -> Iterator[tuple[str, str]]:
    body = ast.parse(inspect.getsource(group)).body[0].body
    for field, following in pairwise([*body, None]):
        if isinstance(field, ast.AnnAssign):
            if not isinstance(following, ast.Expr):
                raise SystemExit(f"Give the setting {field.target.id} a docstring.")
            yield field.target.id, following.value.value


def choices(annotation: object) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def describe_setting(name: str, meaning: str) -> list[str]:
    field = Settings.model_fields[name]
    match field.default:
        case value if field.default_factory or value in (None, ()):
            default = ""
        case bool(value):
            default = f"`{str(value).lower()}`"
        case tuple(value):
            default = f"`{','.join(value)}`"
        case value:
            default = f"`{value}`"
    if allowed := choices(field.annotation):
        meaning += f" Values: {', '.join(f'`{choice}`' for choice in allowed)}."
    return [f"`{name}`", ", ".join(f"`{variable}`" for variable in variables_of(name)), default, meaning]


def settings_page() -> Iterator[str]:
    yield SETTINGS
    for group in (Settings, *Settings.__bases__):
        yield f"## {re.sub('Settings$', '', group.__name__) or 'Project'}"
        if group is not Settings:
            yield inspect.getmodule(group).__doc__.strip()
        rows = [describe_setting(name, meaning) for name, meaning in docstrings(group)]
        yield table(["Setting", "Variable", "Default", "Meaning"], rows)


def pages() -> dict[Path, str]:
    parts = {"commands.md": commands_page(), "settings.md": settings_page()}
    return {DOCS / name: "\n\n".join([NOTICE, *page]) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
