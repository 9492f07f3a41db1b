"""Sends traces and metrics where the settings say, and nowhere else."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

from ..errors import ConfigError
from ..settings import Settings

# Left on, Azure's exporter reports on itself to Microsoft, and asks the metadata address what machine this is.
_NO_OTHER_CONTACT = {
    "APPLICATIONINSIGHTS_STATSBEAT_DISABLED_ALL": "true",
    "APPLICATIONINSIGHTS_CONTROLPLANE_DISABLED": "true",
    "APPLICATIONINSIGHTS_SDKSTATS_DISABLED": "true",
}


@contextmanager
def configure(settings: Settings) -> Generator[None]:
    """Export for the life of the block, and flush at its end. For a program's entry point: it sets global state."""
    from agent_framework.observability import disable_instrumentation, enable_instrumentation

    exporters = [*_otlp(settings), *_application_insights(settings)]
    if not exporters:
        disable_instrumentation()
        try:
            yield
        finally:
            enable_instrumentation(force=True)
        return

    from opentelemetry import metrics, trace
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    # Not `Resource.create`, whose detectors may call the metadata address.
    resource = Resource({"service.name": settings.service_name})
    tracing = TracerProvider(resource=resource)
    if settings.foundry_hosting_environment:
        from .foundry import FoundryMarks

        tracing.add_span_processor(FoundryMarks(settings))
    for spans, _ in exporters:
        tracing.add_span_processor(BatchSpanProcessor(spans))
    metering = MeterProvider([PeriodicExportingMetricReader(meters) for _, meters in exporters], resource)
    trace.set_tracer_provider(tracing)
    metrics.set_meter_provider(metering)
    try:
        yield
    finally:
        tracing.shutdown()
        metering.shutdown()


def _otlp(settings: Settings) -> list[tuple[Any, Any]]:
    if not settings.otlp_endpoint:
        return []
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    base = settings.otlp_endpoint.rstrip("/")
    return [(OTLPSpanExporter(f"{base}/v1/traces"), OTLPMetricExporter(f"{base}/v1/metrics"))]


def _application_insights(settings: Settings) -> list[tuple[Any, Any]]:
    if not settings.application_insights:
        return []
    for name, value in _NO_OTHER_CONTACT.items():
        os.environ.setdefault(name, value)
    from azure.monitor.opentelemetry.exporter import AzureMonitorMetricExporter, AzureMonitorTraceExporter

    options = {"connection_string": settings.application_insights.get_secret_value(), "disable_offline_storage": True}
    try:
        return [(AzureMonitorTraceExporter(**options), AzureMonitorMetricExporter(**options))]
    except ValueError:
        raise ConfigError("APPLICATIONINSIGHTS_CONNECTION_STRING is not a valid connection string.") from None
