import click

from ..options import user_option
from ..project import load_settings


@click.command("devui")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, metavar="PORT", help="Default: 8080. With 0, a free one."
)
@click.option("--no-open", is_flag=True, help="Print the link, and open no browser.")
@user_option
def command(port: int, no_open: bool, user: str) -> None:
    """Open the router and each specialist in the framework's DevUI."""
    import threading
    import webbrowser
    from importlib.util import find_spec

    if not find_spec("agent_framework_devui"):
        raise click.ClickException('DevUI is not installed. In your project, run `uv add --dev "agent-core[devui]"`.')
    settings = load_settings()

    from ...doors.devui import serve

    def announce(link: str) -> None:
        click.echo(f"DevUI is at {link}\nThe link signs your browser in. Ctrl+C stops it.")
        if not no_open:
            # Some browsers' commands return only when the window closes.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    serve(settings, port, user, announce)
