"""Words a request for approval, for doors whose clients show only text."""

import json

from ..events import ApprovalAsked
from ..records import Approval


def wording(approval: Approval | ApprovalAsked) -> str:
    """Give every argument whole and on one line, with characters that cannot be seen spelt out."""
    arguments = json.dumps(approval.arguments, ensure_ascii=False)
    if not arguments.isprintable():
        arguments = json.dumps(approval.arguments)
    return f"{approval.agent} asks to run {approval.tool} with {arguments}"
