"""Which addresses a store may be given."""

from urllib.parse import urlsplit

from ..errors import ConfigError
from ..models.endpoints import is_loopback


def is_local_url(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def check_url(url: str, variable: str) -> None:
    """The message leaves the URL out, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and parts.scheme in ("http", "https")
    except ValueError:
        usable = parts = None
    if not parts or not usable or (parts.scheme == "http" and not is_local_url(url)):
        raise ConfigError(f"{variable} is not an https:// URL. Plain http:// is for this machine only.")
