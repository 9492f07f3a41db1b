"""Where conversations are kept."""

from pydantic import Field, SecretStr

from .fields import Group


class StorageSettings(Group):
    store: str = ".agent-core/store.db"
    """A SQLite path, or the URL of a Cosmos DB account."""
    store_database: str = Field(default="agent-core", pattern=r"^[^/\\?#]+$")
    """The database in that account."""
    store_key: SecretStr | None = None
    """That account's key. Without it, Entra is used."""
    redis_url: SecretStr | None = None
    """The `redis://` or `rediss://` URL of `Memory`'s hot tier."""
    blob_url: str | None = None
    """The URL of the storage account of `Memory`'s cold tier, which is then used with Entra."""
    blob_connection_string: SecretStr | None = None
    """That account's connection string, in place of its URL and Entra."""
    blob_container: str = Field(default="agent-core", min_length=3, max_length=63, pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")
    """The container in that account. It is created if it is missing."""
    memory_hot_length: int = Field(default=4_000, ge=0)
    """A memory of more characters of JSON than this is read through the hot tier."""
    memory_cold_length: int = Field(default=256_000, ge=0)
    """A memory of more characters of JSON than this is kept in the cold tier."""
    lease_seconds: float = Field(default=12, gt=0, le=15)
    """How long a crashed process keeps its hold on a conversation."""
    queue_seconds: float = Field(default=30, ge=0)
    """How long a turn waits for the one before it in its conversation."""
