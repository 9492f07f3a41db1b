"""Which addresses a store may be given."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ..errors import ConfigError


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_url(url: str, variable: str) -> None:
    """The message leaves the URL out, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and parts.scheme in ("http", "https")
    except ValueError:
        usable = parts = None
    if not parts or not usable or (parts.scheme == "http" and not is_loopback(url)):
        raise ConfigError(f"{variable} is not an https:// URL. Plain http:// is for this machine only.")
