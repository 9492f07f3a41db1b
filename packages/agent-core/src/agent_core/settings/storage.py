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
    lease_seconds: float = Field(default=12, gt=0, le=15)
    """How long a crashed process keeps its hold on a conversation."""
    queue_seconds: float = Field(default=30, ge=0)
    """How long a turn waits for the one before it in its conversation."""
