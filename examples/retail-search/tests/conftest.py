"""`agent-core serve` as a process. The official MCP client calls it, and a loopback collector takes its traces."""

import asyncio
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from retail_search.client import ask

from agent_core.testing import ScriptedModel
from agent_core.testing.processes import environment
from agent_core.testing.server import ModelServer

KEYS = {"ann": "the-key-of-ann-0123456789", "bob": "the-key-of-bob-0123456789"}


@dataclass
class Served:
    url: str
    model: ScriptedModel
    spans: list

    def say(self, user, message):
        return asyncio.run(ask(f"{self.url}/mcp", KEYS[user], message))

    def trace_of(self, result):
        """Wait for the turn's own span, which ends last."""
        conversation = result.structured_content["conversation"]
        for _ in range(600):
            for span in self.spans:
                if span.name == "turn" and any(each.value.string_value == conversation for each in span.attributes):
                    return [each for each in self.spans if each.trace_id == span.trace_id]
            time.sleep(0.05)
        pytest.fail("The turn was never traced.")


@pytest.fixture(scope="module")
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            if self.path == "/v1/traces":
                for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                    server.spans += [span for scope in resource.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def serve(collector, tmp_path_factory):
    with ExitStack() as stack:

        def serve(**more):
            folder, model = tmp_path_factory.mktemp("served"), ScriptedModel()
            shutil.copy(Path(__file__).parents[1] / "agent-core.toml", folder)
            variables = environment(
                stack.enter_context(ModelServer(model.respond)),
                AGENTCORE_API_KEYS=",".join(f"{user}:{key}" for user, key in KEYS.items()),
                AGENTCORE_MODEL_FAST="small",
                AGENTCORE_MODEL_RICH="large",
                OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{collector.server_port}",
                OTEL_BSP_SCHEDULE_DELAY="50",
                **more,
            )
            command = [sys.executable, "-m", "agent_core", "serve", "--port", "0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE))
            stack.callback(process.terminate)
            return Served(process.stdout.readline().decode().split()[-1], model, collector.spans)

        yield serve
