"""Traces and metrics. They name agents, tools and models, and hold nothing that anyone said."""

from collections.abc import Generator
from contextlib import contextmanager

from opentelemetry import metrics, trace

from .export import configure

__all__ = ["configure", "routes", "span", "tokens", "turn_seconds"]

_tracer = trace.get_tracer("agent_core")
_meter = metrics.get_meter("agent_core")

turn_seconds = _meter.create_histogram(
    "agent_core.turn.duration",
    "s",
    "Turns, by who answered and how they ended.",
    explicit_bucket_boundaries_advisory=[0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300],
)
tokens = _meter.create_counter("agent_core.tokens", "{token}", "Tokens, by agent, model and direction.")
routes = _meter.create_counter("agent_core.routes", "{route}", "Messages reaching an agent, by how they got there.")


@contextmanager
def span(name: str) -> Generator[trace.Span]:
    """Trace a step. A failure is recorded by its type alone, since an exception's text may quote the user."""
    with _tracer.start_as_current_span(name, record_exception=False, set_status_on_exception=False) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", getattr(error, "code", None) or type(error).__name__)
            current.set_status(trace.StatusCode.ERROR)
            raise
