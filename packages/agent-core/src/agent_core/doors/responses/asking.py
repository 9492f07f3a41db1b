"""A request to create a response, and the turn that it asks for."""

import time
from collections.abc import Container
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any

from msgspec import Meta, Struct

from ...records import Entry, Reply, TurnRecord, UserMessage
from ...runtime.documents import HEAD, TURN, conversation_key, read_head, request_document_id
from ...runtime.ids import new_conversation_id
from ...stores.base import Key
from ...turn import Turn
from ..openai_api import Message, Part, Transcripts, message_of
from ..refusals import Refusal
from ..service import Service
from .ids import approval_id_of
from .records import Records

Metadata = Annotated[
    dict[Annotated[str, Meta(max_length=64)], Annotated[str, Meta(max_length=512)]], Meta(max_length=16)
]


class Item(Struct):
    type: str = "message"
    role: str = ""
    content: str | list[Part] | None = None
    approval_request_id: str | None = None
    approve: bool | None = None


class Reference(Struct):
    id: str


class Asked(Struct):
    """What we use of the request. Specialists bring their own instructions, tools and sampling."""

    input: str | list[Item] | None = None
    model: Annotated[str, Meta(max_length=256)] | None = None
    stream: bool | None = None
    store: bool | None = None
    background: bool | None = None
    conversation: str | Reference | None = None
    previous_response_id: str | None = None
    response_id: str | None = None
    metadata: Metadata | None = None
    agent_reference: dict[str, Any] | None = None
    agent_session_id: Annotated[str, Meta(pattern=r"\A[!-~]{0,256}\Z")] | None = None

    @property
    def items(self) -> list[Item]:
        return [Item(role="user", content=self.input)] if isinstance(self.input, str) else self.input or []

    @property
    def conversation_id(self) -> str | None:
        return (self.conversation.id if isinstance(self.conversation, Reference) else self.conversation) or None


class Planner:
    """Works out what a request says, and which conversation it belongs in."""

    def __init__(self, service: Service, records: Records, transcripts: Transcripts, busy: Container[Key]) -> None:
        self._runtime = service.runtime
        self._store = service.runtime.store
        self._records = records
        self._transcripts = transcripts
        self._busy = busy

    async def plan(self, asked: Asked, turn: Turn) -> Turn:
        """Complete the turn. It always names its conversation."""
        if asked.background and not turn.persist:
            raise Refusal("bad_request", "A background response must be stored. Leave out store=false.")
        messages, decisions = _read(asked.items)
        turn = replace(turn, decisions=decisions, conversation=asked.conversation_id)
        if decisions or asked.previous_response_id or asked.conversation_id:
            # The store has the history, so only what follows the last reply is new.
            new = [said for said in _after_last_reply(messages) if isinstance(said, UserMessage)]
            files = [file for said in new for file in said.attachments]
            turn = replace(turn, text="\n\n".join(said.text for said in new if said.text), attachments=files)
            if not (turn.text or files or decisions):
                raise Refusal("bad_request", "The input is empty. Send each new message there, and not as an item.")
        else:
            turn = self._transcripts.fill(turn, messages)
        if asked.previous_response_id:
            return await self._follow(asked.previous_response_id, turn)
        if turn.conversation:
            return await self._enter(turn, turn.conversation, messages)
        for id in decisions:
            approval = await self._runtime.conversations.approval(turn.caller, id)
            return replace(turn, conversation=approval.conversation)
        return replace(turn, conversation=new_conversation_id(turn.request_id))

    async def _enter(self, turn: Turn, conversation: str, messages: list[Message]) -> Turn:
        """The runtime uses a turn's history only where the store has none."""
        stored = [] if turn.persist else await self._entries(conversation_key(turn.caller.user_id, conversation))
        earlier = messages[: len(messages) - len(_after_last_reply(messages))]
        return replace(turn, history=stored or self._transcripts.history(turn.caller, earlier))

    async def _follow(self, previous: str, turn: Turn) -> Turn:
        """Go on in the earlier response's conversation if that is still its last word, and else in a copy."""
        record, _ = await self._records.read(turn.caller, previous)
        if not record.turn:
            raise Refusal("bad_request", "That response is not completed. Name the last one that was.")
        key = conversation_key(turn.caller.user_id, record.conversation)
        if turn.conversation not in (None, record.conversation):
            raise Refusal("bad_request", "That response is of another conversation. Send only one of the two ids.")
        if turn.decisions or (turn.persist and await self._is_last(key, record.turn, turn.request_id)):
            return replace(turn, conversation=record.conversation, after=None if turn.decisions else record.turn)
        if turn.conversation and turn.persist:
            raise Refusal("bad_request", "The conversation has gone on since that response. Send only one of the ids.")
        return replace(
            turn, conversation=new_conversation_id(turn.request_id), history=await self._entries(key, record.turn)
        )

    async def _is_last(self, key: Key, number: int, request_id: str | None) -> bool:
        found = await self._store.get(key, HEAD)
        if not found:
            raise Refusal("not_found", "That response's conversation has been deleted.")
        head = read_head(found)
        later = await self._store.scan(key, TURN, after=number) if head.turns > number else []
        if request_id and any(document.id == request_document_id(request_id) for document in later):
            return True
        # A turn that failed gave no response to name. It stays in view, so that its tools are not run again.
        failed = all(document.read(TurnRecord).error for document in later)
        return failed and head.lease_until <= time.time() and key not in self._busy

    async def _entries(self, key: Key, last: int | None = None) -> list[Entry]:
        documents = [found for found in await self._store.scan(key, TURN) if last is None or found.seq <= last]
        return [entry for document in documents for entry in document.read(TurnRecord).entries]


def _read(items: list[Item]) -> tuple[list[Message], dict[str, bool]]:
    """Return the messages, and the decisions that no reply has followed."""
    messages: list[Message] = []
    decisions: dict[str, bool] = {}
    for item in items:
        if item.type == "mcp_approval_response":
            if item.approval_request_id is None or item.approve is None:
                raise Refusal("bad_request", "An mcp_approval_response needs approval_request_id and approve.")
            if decisions.setdefault(approval_id_of(item.approval_request_id), item.approve) != item.approve:
                raise Refusal("bad_request", "The input both approves and rejects one request.")
        elif item.type == "mcp_approval_request":
            # The message that led to it has been answered, if only by this.
            messages, decisions = [*messages, Reply(agent="", text="")], {}
        elif item.type == "item_reference":
            raise Refusal("bad_request", "An item_reference cannot be read. Send previous_response_id, or the item.")
        elif item.type in ("message", "output_message") and (message := message_of(item.role, item.content)):
            messages.append(message)
            decisions = decisions if isinstance(message, UserMessage) else {}
    return messages, decisions


def _after_last_reply(messages: list[Message]) -> list[Message]:
    return list(takewhile(lambda said: isinstance(said, UserMessage), reversed(messages)))[::-1]
