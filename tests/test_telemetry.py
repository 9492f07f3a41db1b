import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.cast.packages import cast_environment

# The audit hook stops any connection or look-up that is not to loopback before it is made, and reports the ports used.
TURN = """
import asyncio, json, sys
ports, refused = set(), []

def only_loopback(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
        ports.add(arguments[1][1])
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1", None):
        refused.append(str(host))
        raise OSError("not loopback")

sys.addaudithook(only_loopback)
from agent_core import Caller, Runtime, Settings, Turn
from agent_core.telemetry import configure

async def main():
    async with Runtime() as runtime:
        return [event async for event in runtime.run(Turn(caller=Caller("ann"), text="invoice 987654321"))]

with configure(Settings.load()):
    assert asyncio.run(main())[-1].agent == "billing"
print(json.dumps([sorted(ports), refused]))
"""


@pytest.fixture
def collector():
    received = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.setdefault(self.path, []).append(self.rfile.read(int(self.headers["content-length"])))
            body = b'{"itemsReceived": 1, "itemsAccepted": 1, "errors": []}' if "track" in self.path else b""
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.received = received
        yield server
        server.shutdown()


def run_turn(tmp_path, model, **variables):
    environment = cast_environment(tmp_path, model) | variables
    done = subprocess.run([sys.executable, "-c", TURN], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_turn_is_one_trace_with_metrics_and_no_content(runtime, tmp_path, model, collector):
    url = f"http://127.0.0.1:{collector.server_port}"
    key = "InstrumentationKey=00000000-0000-0000-0000-000000000000"
    ports, refused = run_turn(
        tmp_path,
        model,
        FOUNDRY_HOSTING_ENVIRONMENT="1",
        FOUNDRY_AGENT_NAME="router",
        FOUNDRY_AGENT_VERSION="3",
        OTEL_EXPORTER_OTLP_ENDPOINT=url,
        APPLICATIONINSIGHTS_CONNECTION_STRING=f"{key};IngestionEndpoint={url};LiveEndpoint={url}",
    )
    assert (len(ports), refused) == (2, [])

    traces = [ExportTraceServiceRequest.FromString(body) for body in collector.received["/v1/traces"]]
    spans = [span for t in traces for r in t.resource_spans for scope in r.scope_spans for span in scope.spans]
    (turn,) = [span for span in spans if span.name == "turn"]
    names = {span.name for span in spans if span.trace_id == turn.trace_id}
    assert {"route", "store", "invoke_agent billing", "chat test", "execute_tool lookup"} <= names
    assert {span.trace_id for span in spans} == {turn.trace_id}
    marks = {attribute.key: attribute.value.string_value for attribute in turn.attributes}
    assert (marks["microsoft.foundry"], marks["gen_ai.agent.id"]) == ("True", "router:3")

    metrics = str(ExportMetricsServiceRequest.FromString(collector.received["/v1/metrics"][-1]))
    assert all(word in metrics for word in ("agent_core.tokens", "agent_core.turn.duration", "agent_core.routes"))
    (insights,) = [b"".join(bodies) for path, bodies in collector.received.items() if "track" in path]
    assert b"execute_tool lookup" in insights and b"agent_core.tokens" in insights
    assert not any(b"987654321" in body or b"EUR" in body for bodies in collector.received.values() for body in bodies)


def test_unconfigured_nothing_but_the_model_is_contacted(runtime, tmp_path, model):
    assert run_turn(tmp_path, model) == [[int(model.url.rpartition(":")[2])], []]
