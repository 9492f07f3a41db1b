"""The ids of users, conversations and requests."""

import secrets

from ..stores.base import digest

LONGEST_ID = 256


def is_valid_id(id: str) -> bool:
    return 0 < len(id) <= LONGEST_ID and id.isprintable()


def new_conversation_id(request_id: str | None = None) -> str:
    """A resend must find the conversation that the first try started."""
    return digest(request_id)[:16] if request_id else secrets.token_hex(8)
