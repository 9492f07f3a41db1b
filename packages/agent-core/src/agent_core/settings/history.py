"""How long things are kept, how much of them a model sees, and who approves."""

from typing import Annotated, Any, cast

from pydantic import BeforeValidator, Field

from .fields import CommaList, Group


def _by_tool(value: object) -> object:
    """TOML reads `billing.refund` as a table in a table, and a variable holds `billing.refund=bob,cy;...`."""
    if isinstance(value, str):
        return dict(pair.partition("=")[::2] for pair in value.split(";") if pair.strip())
    if not isinstance(value, dict):
        return value
    flat: dict[str, Any] = {}
    for key, item in cast(dict[str, Any], value).items():
        nested = cast(dict[str, Any], item) if isinstance(item, dict) else None
        flat |= {key: item} if nested is None else {f"{key}.{tool}": names for tool, names in nested.items()}
    return flat


class HistorySettings(Group):
    approval_expiry_hours: float = Field(default=72, gt=0)
    """How long an approval can be decided."""
    approvers: Annotated[dict[str, CommaList], BeforeValidator(_by_tool)] = Field(default_factory=dict[str, CommaList])
    """Who must approve a tool, by `specialist.tool`. It replaces the tool's own list."""
