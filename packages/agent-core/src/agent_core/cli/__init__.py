"""The `agent-core` command."""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from ..errors import AgentCoreError, did_you_mean
from ..process import tune
from . import commands
from .output import inert


class Commands(click.Group):
    """Finds its commands in `commands/`, and turns their expected failures into one message."""

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would put variables' values and files' names into a message that has `$NAME` or `*`.
        return super().main(*args, windows_expand_args=False, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        known = self.list_commands(ctx)
        if cmd_name in known:
            return import_module(f"{commands.__name__}.{cmd_name}").command
        if not ctx.resilient_parsing:
            ctx.fail(f"No such command {cmd_name!r}.{did_you_mean(cmd_name, known)}")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AgentCoreError as error:
            raise click.ClickException(inert(str(error))) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="agent-core", message="agent-core %(version)s")
def main() -> None:
    """One assistant made of many specialist agents."""
    tune()
    # Windows gives a pipe its legacy code page, which cannot hold most of what people write.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # pyright: ignore[reportUnknownMemberType]
