"""Where conversations last: one small protocol, and its implementations."""

from importlib.util import find_spec

from ..errors import ConfigError
from ..settings import Settings
from .addresses import check_url
from .base import Store
from .sqlite import SqliteStore
from .tiers.store import TieredStore


def open_store(settings: Settings) -> Store:
    """Return the store that the settings name. It connects on first use."""
    if "accountendpoint=" in settings.store.lower():
        raise ConfigError("AGENTCORE_STORE takes the account's URL alone. Put its key in AGENTCORE_STORE_KEY.")
    _check_tiers(settings)
    if "://" not in settings.store:
        return TieredStore(lambda: SqliteStore(settings.project / settings.store), settings)
    check_url(settings.store, "AGENTCORE_STORE")
    return TieredStore(lambda: _cosmos(settings), settings)


def _check_tiers(settings: Settings) -> None:
    if settings.redis_url:
        _need("redis", "redis", "AGENTCORE_REDIS_URL")
    if settings.blob_url and settings.blob_connection_string:
        raise ConfigError("Set AGENTCORE_BLOB_URL or AGENTCORE_BLOB_CONNECTION_STRING, and not both.")
    if settings.blob_url:
        check_url(settings.blob_url, "AGENTCORE_BLOB_URL")
    if settings.blob_url or settings.blob_connection_string:
        _need("azure.storage.blob", "blob", "Blob Storage")


def _need(module: str, extra: str, what: str) -> None:
    if not (find_spec(module.rpartition(".")[0] or module) and find_spec(module)):
        raise ConfigError(f'{what} needs an extra. In your project, run `uv add "agent-core[{extra}]"`.')


def _cosmos(settings: Settings) -> Store:
    from .cosmos.store import CosmosStore

    return CosmosStore(settings)
