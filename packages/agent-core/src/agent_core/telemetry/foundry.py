"""Marks spans as Foundry's own server SDK does, which is how its portal finds a hosted agent's traces."""

from opentelemetry.context import Context
from opentelemetry.sdk.trace import Span, SpanProcessor

from ..settings import Settings


class FoundryMarks(SpanProcessor):
    def __init__(self, settings: Settings) -> None:
        marks = {
            "microsoft.foundry": "True",
            "microsoft.foundry.project.id": settings.foundry_project_id,
            "microsoft.session.id": settings.foundry_session_id,
            "gen_ai.agent.id": ":".join(filter(None, [settings.service_name, settings.foundry_agent_version])),
            "gen_ai.agent.version": settings.foundry_agent_version,
        }
        self._marks = {name: value for name, value in marks.items() if value}

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        span.set_attributes(self._marks)
