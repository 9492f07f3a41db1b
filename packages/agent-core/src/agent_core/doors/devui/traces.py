"""Gives each turn's spans to the browser that sent it, and to nothing else."""

import os
from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import ContextVar

from agent_framework.observability import disable_instrumentation, enable_instrumentation
from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider

_collector: ContextVar[SpanProcessor] = ContextVar("collector")
# Dozens of these in each turn would bury the agents, model calls and tools.
_NOISE = ("store", "edge_group.", "message.send")


class _ToCollector(SpanProcessor):
    def on_end(self, span: ReadableSpan) -> None:
        if (collector := _collector.get(None)) and not span.name.startswith(_NOISE):
            collector.on_end(span)


class _Provider(TracerProvider):
    """DevUI adds a processor for each request and removes none, so each would collect every turn's spans for ever."""

    def __init__(self) -> None:
        super().__init__(resource=Resource({}))
        super().add_span_processor(_ToCollector())

    def add_span_processor(self, span_processor: SpanProcessor) -> None:
        _collector.set(span_processor)


@asynccontextmanager
async def with_local_traces(lifespan: AbstractAsyncContextManager[object]) -> AsyncGenerator[None]:
    """Run DevUI's lifespan. This sets global state."""
    trace.set_tracer_provider(_Provider())
    # Started with instrumentation on, DevUI would export to wherever the OTEL_ variables point.
    disable_instrumentation()
    async with lifespan:
        enable_instrumentation(enable_sensitive_data=True, force=True)
        # The page shows traces only if this is set.
        os.environ["ENABLE_INSTRUMENTATION"] = "true"
        yield
