"""Where conversations last: one small protocol, and its implementations."""

from ..settings import Settings
from .base import Store
from .sqlite import SqliteStore


def open_store(settings: Settings) -> Store:
    """Return the store that the settings name. It connects on first use."""
    return SqliteStore(settings.project / settings.store)
