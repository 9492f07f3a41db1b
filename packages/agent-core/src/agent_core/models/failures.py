"""Model failures in words that are safe to show: a service's own text may quote the request or the key."""

import re
import sys
from collections.abc import Iterator

from ..errors import TurnError

ADVICE = {
    "rate_limited": "The model is over its rate limit or quota. Try again shortly, or raise the deployment's quota.",
    "model_auth": "The model's service refused the key or identity. Check that the key belongs to this endpoint, "
    "or that the identity has a role on the resource.",
    "model_not_found": "The model was not found. Check the endpoint's URL, and that AGENTCORE_MODEL "
    "(and AGENTCORE_MODEL_FAST and AGENTCORE_MODEL_RICH, if set) names a deployment there.",
    "content_filtered": "The model's content filter blocked this turn. Reword the message.",
    "context_too_long": "The conversation is too long for the model. Send a shorter message, or start a new one.",
    "model_unreachable": "The model could not be reached, or its answer broke off. "
    "Try again, then check the endpoint's URL and the network.",
    "model_timeout": "The model sent nothing for too long. Try again, or raise AGENTCORE_MODEL_TIMEOUT_SECONDS.",
    "model_error": "The model's service could not answer. Try again; if it lasts, check the service's status and logs.",
}
BY_CODE = {
    "content_filter": "content_filtered",
    "content_policy_violation": "content_filtered",
    "context_length_exceeded": "context_too_long",
    "string_above_max_length": "context_too_long",
    "rate_limit_exceeded": "rate_limited",
    "too_many_requests": "rate_limited",
    "insufficient_quota": "rate_limited",
    "model_not_found": "model_not_found",
    "DeploymentNotFound": "model_not_found",
}
BY_STATUS = {401: "model_auth", 403: "model_auth", 404: "model_not_found", 413: "context_too_long", 429: "rate_limited"}
# vLLM, llama.cpp and others give this failure no code.
TOO_LONG = re.compile(r"maximum context length|context (size|window)|prompt is too long", re.IGNORECASE)


def explain(error: BaseException) -> TurnError | None:
    """Say what went wrong with a model and what to do next, or return None if `error` is no model's failure."""
    from agent_framework.exceptions import ChatClientContentFilterException, ChatClientException

    causes = list(_causes(error))
    if not any(isinstance(cause, ChatClientException) for cause in causes):
        return None
    for cause in causes:
        if isinstance(cause, TurnError):
            return cause
        if isinstance(cause, ChatClientContentFilterException):
            return _failure("content_filtered")
        if found := _from_service(cause):
            return found
    return _failure("model_error", type(causes[-1]).__name__)


def _from_service(error: BaseException) -> TurnError | None:
    if "openai" not in sys.modules:
        return None
    import httpx2
    import openai

    if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
        return _failure("model_timeout")
    if isinstance(error, openai.APIConnectionError | httpx2.TransportError):
        return _failure("model_unreachable")
    status = error.status_code if isinstance(error, openai.APIStatusError) else 0
    code = str(getattr(error, "code", None) or "")
    if not status and not code:
        return None
    kind = BY_CODE.get(code) or BY_STATUS.get(status)
    kind = kind or ("context_too_long" if TOO_LONG.search(str(error)) else "model_error")
    return _failure(kind, f"HTTP {status}" if status else "", code if re.fullmatch(r"[A-Za-z_]{1,40}", code) else "")


def _failure(code: str, *details: str) -> TurnError:
    detail = ", ".join(filter(None, details))
    return TurnError(code, ADVICE[code] + (f" ({detail})" if detail else ""))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
