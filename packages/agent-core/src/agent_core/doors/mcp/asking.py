"""Puts approvals to the person, by elicitation. The client's own window answers that, and never its model."""

from collections.abc import Mapping
from typing import Any

import msgspec
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from ...events import ApprovalAsked
from ...stores.base import to_json
from ..approvals import wording
from ..refusals import Refusal
from .answers import Answer

Context = ServerRequestContext[Any, Any]

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "default": False}},
    "required": ["approve"],
}


def has_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def ask_in_result(answer: Answer) -> InputRequiredResult:
    """Ask as the protocol does since 2026: the client calls again, at any replica, with the replies and this state.

    The state needs no seal. It holds only what the client may see, and the runtime checks each decision.
    """
    forms = {a.id: ElicitRequestFormParams(message=_question(a), requested_schema=_FORM) for a in answer.pending}
    requests: Any = {id: ElicitRequest(params=form) for id, form in forms.items()}
    return InputRequiredResult(input_requests=requests, request_state=to_json(answer))


def answer_in(state: str) -> Answer:
    try:
        return msgspec.json.decode(state, type=Answer)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Refusal("bad_request", "The request's state is not one that this server gave.") from None


async def ask_now(context: Context, answer: Answer) -> dict[str, ElicitResult]:
    """Ask as older versions do, by a request to the client in the middle of the call."""
    replies: dict[str, ElicitResult] = {}
    for approval in answer.pending if context.session.can_send_request else ():
        try:
            replies[approval.id] = await context.session.elicit_form(_question(approval), _FORM, context.request_id)
        except MCPError:
            break
    return replies


def decisions_in(replies: Mapping[str, object], answer: Answer) -> dict[str, bool]:
    """A form that was dismissed, or sent back without a yes or a no, decides nothing."""
    decisions: dict[str, bool] = {}
    for approval in answer.pending:
        match replies.get(approval.id):
            case ElicitResult(action="accept", content={"approve": bool(approve)}):
                decisions[approval.id] = approve
            case ElicitResult(action="decline"):
                decisions[approval.id] = False
            case _:
                pass
    return decisions


def _question(approval: ApprovalAsked) -> str:
    return f"{wording(approval)}. Do you approve?"
