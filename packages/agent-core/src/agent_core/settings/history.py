"""How long things are kept, and how much of them a model sees."""

from pydantic import Field

from .fields import Group


class HistorySettings(Group):
    approval_expiry_hours: float = Field(default=72, gt=0)
    """How long an approval can be decided."""
