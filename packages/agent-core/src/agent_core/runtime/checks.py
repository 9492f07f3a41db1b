"""Refuses a turn that is malformed or too large, before anything is read or stored."""

from dataclasses import replace

from ..errors import TurnError
from ..middleware.guard import check_length
from ..scope.turn_scope import storable
from ..turn import Turn
from .files import history_with_files_read, with_files_read
from .ids import LONGEST_ID, is_valid_id

MOST_ATTACHMENTS = 20
LARGEST_ATTACHMENTS = 30_000_000
"""Characters of base64 in one message, which is 22 MB of files."""


def check_turn(turn: Turn, max_input_length: int) -> Turn:
    """Return the turn as a model can read it."""
    has_message = bool(turn.text.strip() or turn.attachments)
    if has_message == bool(turn.decisions):
        problem = "holds both a message and a decision. Send them one by one" if has_message else "is empty"
        raise _bad(f"The turn {problem}.")
    if turn.decisions and not turn.persist:
        raise _bad("An approval can be decided only in a stored conversation.")
    check_length(turn.text, max_input_length)
    if storable(turn.text) != turn.text:
        raise _bad("The message is not valid Unicode text.")
    ids = {"user": turn.caller.user_id, "conversation": turn.conversation, "request": turn.request_id}
    for what, id in ids.items():
        if id is not None and not is_valid_id(id):
            raise _bad(f"A {what} id is 1 to {LONGEST_ID} printable characters.")
    if len(turn.attachments) > MOST_ATTACHMENTS:
        raise TurnError("input_too_long", f"A message can have up to {MOST_ATTACHMENTS} attachments.")
    if sum(len(file.uri) for file in turn.attachments) > LARGEST_ATTACHMENTS:
        raise TurnError("input_too_long", "A message's attachments can come to 22 MB.")
    message = with_files_read(turn.text, turn.attachments)
    check_length(message.text, max_input_length, "The message, with its text files,")
    history = history_with_files_read(turn.history, max_input_length)
    return replace(turn, text=message.text, attachments=message.attachments, history=history)


def _bad(message: str) -> TurnError:
    return TurnError("bad_request", message)
