"""Logs, traces and metrics."""

from typing import Annotated, Literal

from pydantic import SecretStr

from .fields import Group, Lowered, Named


class TelemetrySettings(Group):
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lowered] = "warning"
    """`info` logs each agent run, handoff and tool call."""
    log_content: bool = False
    """Also log tools' arguments and results and exceptions' text, with secrets masked."""
    otlp_endpoint: Annotated[str | None, Named("OTEL_EXPORTER_OTLP_ENDPOINT")] = None
    """A collector that takes traces and metrics as OTLP over HTTP."""
    application_insights: Annotated[SecretStr | None, Named("APPLICATIONINSIGHTS_CONNECTION_STRING")] = None
    """Sends traces and metrics to Application Insights."""
    service_name: Annotated[str, Named("OTEL_SERVICE_NAME FOUNDRY_AGENT_NAME")] = "agent-core"
    """What traces call this service."""
    foundry_project_id: Annotated[str | None, Named("FOUNDRY_PROJECT_ARM_ID")] = None
    """Set by Foundry inside a hosted agent, and put on its traces."""
    foundry_agent_version: Annotated[str | None, Named("FOUNDRY_AGENT_VERSION")] = None
    """Set by Foundry inside a hosted agent, and put on its traces."""
