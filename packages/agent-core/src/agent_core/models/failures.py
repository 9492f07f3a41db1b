"""Model failures in words that are safe to show: a service's own text may quote the request or the key."""

import re
import sys
from collections.abc import Mapping

from ..errors import TurnError, causes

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
NO_TOKEN = (
    "Azure gave no token. On your own machine, install the Azure CLI and run `az login`, or set AZURE_OPENAI_API_KEY. "
    "In Azure, check that the managed identity in AZURE_CLIENT_ID is assigned to this host."
)
REDIRECTED = "The model's URL redirects, and a key is never sent on to another. Set the endpoint to the final URL."
REFUSED = "The model refused the request. Check that it supports tools, and any images or options that were sent."
BY_CODE = {
    "content_filter": "content_filtered",
    "content_policy_violation": "content_filtered",
    "image_content_policy_violation": "content_filtered",
    "bio_policy": "content_filtered",
    "misalignment_policy_violation": "content_filtered",
    "context_length_exceeded": "context_too_long",
    "string_above_max_length": "context_too_long",
    "rate_limit_exceeded": "rate_limited",
    "too_many_requests": "rate_limited",
    "no_capacity": "rate_limited",
    "insufficient_quota": "rate_limited",
    "model_not_found": "model_not_found",
    "DeploymentNotFound": "model_not_found",
}
BY_STATUS = {401: "model_auth", 403: "model_auth", 404: "model_not_found", 413: "context_too_long", 429: "rate_limited"}
PLAIN_NAME = re.compile(r"[A-Za-z_]{1,40}|[a-z_]+\[\d+\][a-z_.]*")
# vLLM, llama.cpp and others give this failure no code.
TOO_LONG = re.compile(r"maximum context length|context (size|window)|prompt is too long", re.IGNORECASE)


class ServiceFailure(Exception):
    """A failure that a service reported inside a reply."""

    def __init__(self, error: Mapping[str, object]) -> None:
        super().__init__(error.get("message"))
        self.code = error.get("code")


def explain(error: BaseException) -> TurnError | None:
    """Say what went wrong with a model and what to do next, or return None if `error` is no model's failure."""
    from agent_framework.exceptions import ChatClientContentFilterException, ChatClientException

    chain = list(causes(error))
    if not any(isinstance(cause, ChatClientException) for cause in chain):
        return None
    for cause in chain:
        if _is(cause, "azure.core.exceptions", "AzureError"):
            return TurnError("model_auth", NO_TOKEN)
        if isinstance(cause, ChatClientContentFilterException):
            return failure("content_filtered")
        if found := cause if isinstance(cause, TurnError) else _from_service(cause):
            return found
    # The SDK's own timeout error also covers connections that were dropped or never made.
    if any(_is(cause, "httpx2", "ReadTimeout") for cause in chain):
        return failure("model_timeout")
    if any(_is(cause, "openai", "APIConnectionError") for cause in chain):
        return failure("model_unreachable", type(chain[-1]).__name__)
    return failure("model_error", type(chain[-1]).__name__)


def failure(code: str, *details: str) -> TurnError:
    detail = ", ".join(filter(None, details))
    return TurnError(code, ADVICE[code] + (f" ({detail})" if detail else ""))


def may_pass(code: object) -> bool:
    """Say whether a failure with this code of the service's is worth another try."""
    return code in ("rate_limit_exceeded", "too_many_requests", "no_capacity", "server_error")


def _from_service(error: BaseException) -> TurnError | None:
    status: int = getattr(error, "status_code", 0) if _is(error, "openai", "APIStatusError") else 0
    code = getattr(error, "code", None)
    code = code if isinstance(code, str) else ""
    if not (status or code or isinstance(error, ServiceFailure)):
        return None
    if 300 <= status < 400:
        return TurnError("model_error", REDIRECTED)
    kind = BY_CODE.get(code) or BY_STATUS.get(status)
    kind = kind or ("context_too_long" if TOO_LONG.search(str(error)) else "model_error")
    names = [name for name in (code, str(getattr(error, "param", None) or "")) if PLAIN_NAME.fullmatch(name)]
    if kind == "model_error" and status in (400, 422):
        return TurnError(kind, f"{REFUSED} ({', '.join([f'HTTP {status}', *names])})")
    return failure(kind, f"HTTP {status}" if status else "", *names)


def _is(error: BaseException, module: str, name: str) -> bool:
    """Test an error's type without importing its module, which is slow and which cannot have raised it otherwise."""
    return isinstance(error, getattr(sys.modules.get(module), name, ()))
