"""A tool's result."""

import shlex
from typing import Any

import msgspec
from mcp.types import CallToolResult, TextContent

from ...events import ApprovalAsked
from ...settings import Settings
from ...turn import Caller
from ..approvals import wording
from ..callers import LOCAL
from ..refusals import Refusal


class Answer(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    conversation: str
    specialist: str
    text: str
    pending: list[ApprovalAsked]
    value: Any = None


def result(answer: Answer, caller: Caller, settings: Settings) -> CallToolResult:
    """Say everything as text too, which is all that some clients show their model."""
    texts = [answer.text, _how_to_decide(answer, caller, settings), f"conversation: {answer.conversation}"]
    structured = msgspec.to_builtins(answer)
    return CallToolResult(content=[TextContent(text=text) for text in texts if text], structured_content=structured)


def failure(refusal: Refusal, conversation: str | None) -> CallToolResult:
    texts = [f"{refusal.code}: {refusal.message}", *([f"conversation: {conversation}"] if conversation else [])]
    return CallToolResult(content=[TextContent(text=text) for text in texts], is_error=True)


def _how_to_decide(answer: Answer, caller: Caller, settings: Settings) -> str:
    if not answer.pending:
        return ""
    user = "" if caller == LOCAL else f" --user {shlex.quote(caller.user_id)}"
    web = f"in the web chat{f' at {settings.public_url}' if settings.public_url else ''}, or "
    return "\n".join(
        [
            *(f"Not run yet: {wording(approval)} (approval {approval.id})." for approval in answer.pending),
            f"Only the user may decide this, {web if 'web' in settings.doors else ''}with "
            f"`agent-core approvals approve ID{user}` or `reject ID`. Tell them so, and do not decide for them. "
            "Another message in this conversation cancels the request.",
        ]
    )
