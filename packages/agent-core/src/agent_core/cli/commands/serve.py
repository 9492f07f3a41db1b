"""`agent-core serve`."""

import click

from ..project import load_settings


@click.command()
@click.option(
    "--host", metavar="ADDRESS", help="Where to listen. Default: 127.0.0.1; any other needs API keys or Entra."
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="PORT", help="Default: 8088. With 0, a free one.")
def command(host: str | None, port: int | None) -> None:
    """Serve the web chat, Responses, Chat Completions, A2A and MCP."""
    settings = load_settings(host=host, port=port)

    from ...doors.server import serve

    serve(settings, lambda url: click.echo(f"Serving on {url}"))
