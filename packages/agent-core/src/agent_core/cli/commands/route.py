import click

from ..options import json_option
from ..output import print_json
from ..project import load_registry, load_settings


@click.command("route")
@click.argument("text", required=False)
@json_option
def command(text: str | None, as_json: bool) -> None:
    """Show which specialist the matcher picks, with no chat model.

    Without TEXT, it answers for each line of input.
    """
    from ...modes import load_matcher
    from ..lines import read_lines

    settings = load_settings()
    registry = load_registry(settings)
    matcher = load_matcher([specialist.config for specialist in registry], settings)
    for message in read_lines() if text is None else [text]:
        match = matcher.match(message)
        if as_json:
            print_json({"agent": match.agent, "candidates": list(match.candidates)})
        else:
            click.echo(match.agent or f"no confident match (nearest: {', '.join(match.candidates[:3]) or 'none'})")
