"""Where conversations are kept."""

from pydantic import Field

from .fields import Group


class StorageSettings(Group):
    store: str = ".agent-core/store.db"
    """A SQLite path."""
    lease_seconds: float = Field(default=12, gt=0, le=15)
    """How long a crashed process keeps its hold on a conversation."""
    queue_seconds: float = Field(default=30, ge=0)
    """How long a turn waits for the one before it in its conversation."""
