"""Ids in the shape that Foundry's gateway expects: a prefix, 18 characters that it partitions by, and 32 more."""

import re
import secrets

from ...stores.base import Key, digest
from ...turn import Caller

_SHAPE = re.compile(r"[a-z]+_[A-Za-z0-9]{48}([A-Za-z0-9]{2})?")
_OURS = re.compile(r"caresp_[0-9a-f]{16}00([0-9a-f]{32})")
_APPROVAL = re.compile(r"mcpr_[A-Za-z0-9]{18}x*(\w+)")


def is_well_formed(id: str) -> bool:
    return bool(_SHAPE.fullmatch(id))


def new_response_id(conversation: Key) -> str:
    """It ends with its conversation's partition, so that one read finds it however many the caller has."""
    return f"caresp_{secrets.token_hex(8)}00{conversation.part}"


def partition_of(caller: Caller, response_id: str) -> Key | None:
    """None for an id that Foundry chose."""
    found = _OURS.fullmatch(response_id)
    return Key(digest(caller.user_id), found[1]) if found else None


def approval_item_id(response_id: str, approval_id: str) -> str:
    return f"mcpr_{response_id.partition('_')[2][:18]}{approval_id:x>32}"


def approval_id_of(item_id: str) -> str:
    """Our own id for an approval, as other doors and the command line show it, is taken too."""
    found = _APPROVAL.fullmatch(item_id)
    return found[1] if found else item_id
