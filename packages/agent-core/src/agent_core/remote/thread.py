"""One conversation's dealings with one remote agent: its context, and the approvals that pass between the two."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from agent_framework import FunctionTool
from msgspec import Struct, field

from ..errors import ToolError, TurnError
from ..records import Attachment
from ..scope import AgentRun
from ..stores.base import ANY, Document, conversation_key, digest, to_json
from ..tools.injection import current_call
from .calls import JOIN, cannot_approve, outages_told, stand_in, tool_name
from .link import Interrupted
from .transport import Ask, Declined, Keep, Request, Transport

KIND = "remote"
LONGEST_REPLY = 10_000_000
CANNOT_ASK = "This needs approval, which cannot be given here. Ask again in a stored conversation."

Part = str | Attachment


class _Kept(Struct, omit_defaults=True):
    """Written as soon as it changes, not with the turn: the other side has moved on even if the turn then fails."""

    state: Any = None
    asked: dict[str, str] = field(default_factory=dict[str, str])
    """Our approval's id to theirs, until the decision is sent."""


class Thread:
    """Lives for one run of an agent. `as_tool` says that the agent has a model of its own, and calls this one."""

    def __init__(self, run: AgentRun, name: str, transport: Transport, *, as_tool: bool) -> None:
        self.run = run
        self.transport = transport
        self.answer: list[Part] = []
        """The reply to the latest approval."""
        self._name = name
        self._as_tool = as_tool
        self._scope = scope = run.scope
        user = scope.turn.caller.user_id
        self._key = conversation_key(user, scope.conversation)
        epoch = scope.transcript.epoch if scope.turn.persist else secrets.token_hex(16)
        self._context = digest(to_json([*self._key, epoch, run.config.name, name]))
        self._kept = _Kept()
        self._stored: str | None = None
        self._turns = asyncio.Lock()

    @property
    def is_waiting(self) -> bool:
        """Whether the user has yet to decide on something that the other side asked."""
        desk = self._scope.desk
        return any(approval.id in self._kept.asked for approval in (*desk.asked, *desk.waiting.values()))

    async def paused_tools(self) -> list[FunctionTool]:
        """Stand in for the tools whose approvals this turn decides. Running one sends the approval on."""
        if not self.run.resumed:
            return []
        await self._load()
        prefix = self._name + JOIN if self._as_tool else ""
        paused = [approval for approval in self.run.resumed.values() if approval.tool.startswith(prefix)]
        if any(self._scope.turn.decisions.get(a.id) for a in paused) and (problem := await self.transport.problem()):
            raise cannot_approve(self.transport.label, problem)
        return [stand_in(name, self._approve) for name in sorted({approval.tool for approval in paused})]

    async def say(self, text: str, attachments: Sequence[Attachment] = ()) -> AsyncGenerator[Part]:
        async with self._turns:
            await self._load()
            if self.is_waiting:
                yield "This was not sent, since an earlier request waits for the user's approval."
                return
            self._kept.asked = {}
            async with aclosing(self._send(text, attachments, {})) as parts:
                async for part in parts:
                    yield part

    async def send_rejections(self) -> list[Part]:
        """Tell the other side of requests that were closed here without approval, and return its reply."""
        async with self._turns:
            await self._load()
            return [part async for part in self._send("", (), closed)] if (closed := self._refused()) else []

    async def _approve(self, **_: Any) -> str:
        async with self._turns:
            if (ours := current_call.get().idempotency_key) not in self._kept.asked:
                raise ToolError(f"not run. The {self.transport.label} does not wait for this. Ask it again.")
            with outages_told(self.transport.label):
                try:
                    self.answer = [part async for part in self._send("", (), self._refused() | {ours: True})]
                except (TurnError, Declined) as error:
                    raise Interrupted(str(error)) from error
            return self.as_result(self.answer)

    def as_result(self, parts: Sequence[Part]) -> str:
        text = "".join(part if isinstance(part, str) else f"\n[File: {part.name or part.media_type}]" for part in parts)
        return (
            f"{text}\n[It waits for an approval, which the user is being shown.]".lstrip() if self.is_waiting else text
        )

    def _refused(self) -> dict[str, bool]:
        decisions, waiting = self._scope.turn.decisions, self._scope.desk.waiting
        asked_now = {approval.id for approval in self._scope.desk.asked}
        return {
            id: False for id in self._kept.asked if decisions.get(id) is False or not (id in waiting or id in asked_now)
        }

    async def _send(self, text: str, files: Sequence[Attachment], decided: dict[str, bool]) -> AsyncGenerator[Part]:
        kept, label = self._kept, self.transport.label
        decisions = {kept.asked.pop(id): approved for id, approved in decided.items()}
        if decisions:
            await self._save()
        request = Request(
            caller=self._scope.turn.caller,
            context=self._context,
            state=kept.state,
            text=text,
            attachments=files,
            decisions=decisions,
        )
        size, answered = 0, bool(kept.asked)
        async with aclosing(self.transport.send(request)) as updates:
            async for update in updates:
                if isinstance(update, Keep):
                    kept.state = update.state
                    await self._save()
                elif isinstance(update, Ask):
                    answered = True
                    if self._scope.desk.can_ask:
                        self._ask(update)
                    else:
                        yield f"\n\n{CANNOT_ASK}"
                else:
                    content = update if isinstance(update, str) else update.uri
                    if (size := size + len(content)) > LONGEST_REPLY:
                        raise TurnError("remote_error", f"The {label} sent over {LONGEST_REPLY:,} characters.")
                    answered = answered or bool(content.strip())
                    yield update
        await self._save()
        if not answered:
            raise TurnError("empty_response", f"The {label} gave an empty reply. Send the message again.")

    def _ask(self, ask: Ask) -> None:
        if ask.id not in self._kept.asked.values():
            name = tool_name(self._name, ask.tool, prefixed=self._as_tool)
            self._scope.desk.ask(self.run.config.name, name, ask.arguments, ())
            self._kept.asked[self._scope.desk.asked[-1].id] = ask.id

    async def _load(self) -> None:
        if self._stored is None:
            if self._scope.turn.persist and (
                found := await self._scope.store.get(self._key, f"{KIND}-{self._context}")
            ):
                self._kept = found.read(_Kept)
            self._stored = to_json(self._kept)

    async def _save(self) -> None:
        if self._scope.turn.persist and (body := to_json(self._kept)) != self._stored:
            document = Document(id=f"{KIND}-{self._context}", kind=KIND, body=body, etag=ANY)
            await self._scope.store.commit(self._key, [document])
            self._stored = body
