"""Where conversations last: one small protocol, and its implementations."""

from ..errors import ConfigError
from ..settings import Settings
from .addresses import check_url
from .base import Store
from .deferred import DeferredStore
from .sqlite import SqliteStore


def open_store(settings: Settings) -> Store:
    """Return the store that the settings name. It connects on first use."""
    if "accountendpoint=" in settings.store.lower():
        raise ConfigError("AGENTCORE_STORE takes the account's URL alone. Put its key in AGENTCORE_STORE_KEY.")
    if "://" not in settings.store:
        return SqliteStore(settings.project / settings.store)
    check_url(settings.store, "AGENTCORE_STORE")
    return DeferredStore(lambda: _cosmos(settings))


def _cosmos(settings: Settings) -> Store:
    from .cosmos.store import CosmosStore

    return CosmosStore(settings)
