"""Why a request is not served, and the HTTP status that goes with it."""

from starlette.responses import Response

from ..errors import AgentCoreError
from ..events import Error
from .bodies import json_response

_STATUSES = {
    400: "bad_request input_too_long context_too_long content_filtered too_many_turns blocked",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "busy already_decided approval_closed outcome_unknown cancelled",
    413: "body_too_large",
    429: "rate_limited too_many_requests over_budget",
    502: "model_error model_auth model_unreachable model_not_found empty_response invalid_output remote_error "
    "too_many_tool_calls too_many_steps",
    503: "store_error unavailable",
    504: "timeout model_timeout",
}
_STATUS_OF = {code: status for status, codes in _STATUSES.items() for code in codes.split()}


class Refusal(AgentCoreError):
    """Raise this in a route to answer with an error. Its message is shown to the caller."""

    def __init__(self, code: str, message: str, *, status: int | None = None, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status or _STATUS_OF.get(code, 500)
        self.retry_after = retry_after

    @staticmethod
    def of(error: AgentCoreError | Error) -> "Refusal":
        if isinstance(error, Refusal):
            return error
        return Refusal(error.code, error.message if isinstance(error, Error) else str(error))


def plain_refusal(refusal: Refusal) -> Response:
    return json_response({"error": {"code": refusal.code, "message": refusal.message}}, refusal.status)
