"""The headers that Foundry expects on every answer. azd shows the request's id as the trace to look up."""

import platform
import re
import secrets
from collections.abc import Awaitable, Callable
from importlib.metadata import version

from opentelemetry import trace
from starlette.requests import Request
from starlette.responses import Response

from ...errors import AgentCoreError
from ..openai_api import refuse
from ..refusals import Refusal

Endpoint = Callable[[Request], Awaitable[Response]]

_SERVER = f"agent-core/{version('agent-core')} (python/{'.'.join(platform.python_version_tuple()[:2])})"


def with_headers(endpoint: Endpoint, session: str | None) -> Endpoint:
    async def answer(request: Request) -> Response:
        try:
            response = await endpoint(request)
        except AgentCoreError as error:
            response = refuse(refusal := Refusal.of(error))
            if refusal.retry_after:
                response.headers["retry-after"] = str(refusal.retry_after)
        response.headers.update({"x-request-id": _request_id(request), "x-platform-server": _SERVER})
        if session:
            response.headers.setdefault("x-agent-session-id", session)
        return response

    return answer


def _request_id(request: Request) -> str:
    if trace_id := trace.get_current_span().get_span_context().trace_id:
        return trace.format_trace_id(trace_id)
    given = request.headers.get("x-request-id", "")
    return given if re.fullmatch(r"[!-~]{1,256}", given) else secrets.token_hex(16)
