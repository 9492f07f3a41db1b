"""Logs, traces and metrics."""

from typing import Annotated, Literal

from .fields import Group, Lowered


class TelemetrySettings(Group):
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lowered] = "warning"
    """`info` logs each agent run, handoff and tool call."""
    log_content: bool = False
    """Also log tools' arguments and results and exceptions' text, with secrets masked."""
