"""How long things are kept, how much of them a model sees, and who approves."""

from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from .fields import CommaList, Group, Lowered


def _by_tool(value: object) -> object:
    """TOML reads `billing.refund` as a table in a table, and a variable holds `billing.refund=bob,cy;...`."""
    if isinstance(value, str):
        pairs = [pair.partition("=") for pair in value.split(";") if pair.strip()]
        return {tool: names for tool, _, names in pairs}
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
    retention_days: float | None = Field(default=None, gt=0)
    """Days after its last turn at which a whole conversation expires. Default: never."""
    compaction: Annotated[Literal["summary", "window", "off"], Lowered] = "summary"
    """What stands in for the older turns of a long conversation: a summary, or with `window` nothing."""
    compaction_runs: Annotated[Literal["background", "foreground"], Lowered] = "background"
    """Whether a summary is made after a turn, or before the next one, which waits for it."""
    compaction_model: str = "fast"
    """The tier or deployment that writes summaries."""
    compaction_trigger_tokens: int = Field(default=32_000, gt=0)
    """The size of history at which it is compacted."""
    compaction_trigger_turns: int = Field(default=100, gt=0)
    """The number of turns at which history is compacted, however short they are."""
    compaction_target_tokens: int | None = Field(default=None, gt=0)
    """How much of the newest history stays word for word. Default: a quarter of the trigger."""
    compaction_keep_turns: int = Field(default=4, gt=0)
    """The newest turns that stay word for word, however long they are."""
    compaction_timeout_seconds: float = Field(default=60, gt=0)
    """How long a summary may take."""
    max_history_tokens: int = Field(default=100_000, gt=0)
    """The most history that a model is sent. Past it, the oldest is left out of the request."""

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if (self.compaction_target_tokens or 0) >= self.compaction_trigger_tokens:
            raise ValueError("compaction_target_tokens must be below compaction_trigger_tokens")
        return self
