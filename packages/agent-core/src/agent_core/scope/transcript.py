"""The log as a model sees it: everyone's text, and its own agent's tool calls and results."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent_framework import Content, Message

from ..models.history import mark_final
from ..records import Attachment, Entry, Handoff, Reply, Summary, ToolUse, TurnRecord, UserMessage
from ..settings import Settings
from ..stores.base import to_json

# Roughly what the framework's objects for one entry weigh, beyond their text.
_ENTRY_BYTES = 4_000
# A model is billed for a picture's area, which has little to do with the length of its base64.
_FILE_TOKENS = 1_000
_LEAST_HISTORY = 200
_SHARED = "[My summary of the earlier conversation]"
_PRIVATE = "[My notes on my own earlier work in it]"


def excerpt(result: str, limit: int) -> str:
    if len(result) <= limit:
        return result
    return f"{result[:limit]}\n[Only the first {limit:,} of {len(result):,} characters are shown.]"


def content_of(file: Attachment) -> Content:
    return Content.from_uri(file.uri, media_type=file.media_type, name=file.name)


def attachments_of(contents: Iterable[Content]) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(uri=content.uri, media_type=content.media_type or "application/octet-stream", name=content.name)
        for content in contents
        if content.type in ("data", "uri") and content.uri
    )


class Line(NamedTuple):
    owner: str | None
    """The only agent that may see it, if any."""
    message: Message
    tokens: int


class Transcript:
    """A conversation's summary and the turns after it. It is kept between turns, so each is converted only once."""

    def __init__(self, epoch: str, settings: Settings) -> None:
        self.epoch = epoch
        self.summary = Summary()
        self.records: list[TurnRecord] = []
        self.tokens: list[int] = []
        """An estimate for each of the records."""
        self.size = 0
        """An estimate of the memory that it holds, in bytes."""
        self.limit = settings.max_history_tokens
        """The most that a view holds. It falls when a model says that this is too much."""
        self.not_before = 0
        """The turn from which to try again for a summary, after one has failed."""
        self._result_limit = settings.max_tool_result_length
        self._lines: list[Line] = []
        self._viewer = ("", False)

    @property
    def turns(self) -> int:
        return self.summary.through + len(self.records)

    def append(self, record: TurnRecord) -> None:
        lines = self.convert(record.entries, record.number)
        for line in lines:
            mark_final(line.message)
        self.records.append(record)
        self.tokens.append(sum(line.tokens for line in lines))
        self._lines += lines
        self.size += len(to_json(record.entries)) + _ENTRY_BYTES * len(record.entries)

    def adopt(self, summary: Summary) -> None:
        """Let go of the turns that a newer summary covers."""
        if summary.through > self.summary.through:
            later = [record for record in self.records if record.number > summary.through]
            self.summary, self.size = summary, len(to_json(summary))
            self.records, self.tokens, self._lines = [], [], []
            for record in later:
                self.append(record)

    def view(
        self, agent: str, this_turn: Sequence[Entry], *, private: bool = False, own: bool = False
    ) -> list[Message]:
        """List what `agent` may see, or with `own` only its part of earlier turns.

        The objects are shared between turns, unless `private` asks for new ones.
        """
        self._viewer = agent, own
        return [line.message for line in self._view(agent, this_turn, private, own)]

    def shrink(self, this_turn: Sequence[Entry]) -> bool:
        """Halve the history in the latest view, and say whether there was any."""
        agent, own = self._viewer
        lines = self._view(agent, this_turn, False, own)
        history = _total(lines[: _last_question(lines)])
        self.limit = _total(lines) - history + (history // 2 if history > _LEAST_HISTORY else 0)
        return history > 0

    def _view(self, agent: str, this_turn: Sequence[Entry], private: bool, own: bool) -> list[Line]:
        earlier = self._lines
        if own:
            earlier = [line for r in self.records for line in self.convert(part_of(agent, r.entries), r.number)]
            this_turn = part_of(agent, this_turn, asked=True)
        elif private:
            earlier = [line for record in self.records for line in self.convert(record.entries, record.number)]
        now = self.convert(this_turn, self.turns + 1, current=True)
        summaries = {_SHARED: "" if own else self.summary.shared, _PRIVATE: self.summary.private.get(agent)}
        # Written by a model, so they get no more trust than a model's other words.
        recalled = [_said("assistant", f"{label}\n{text}") for label, text in summaries.items() if text]
        return _within(self.limit, recalled, [line for line in (*earlier, *now) if line.owner in (None, agent)])

    def convert(self, entries: Sequence[Entry], turn: int, *, current: bool = False) -> list[Line]:
        lines: list[Line] = []
        for index, entry in enumerate(entries):
            match entry:
                case UserMessage():
                    lines.append(_said("user", entry.text, entry.attachments))
                case Reply():
                    # Model APIs take no files from the assistant, so those stay in the log.
                    if entry.text:
                        lines.append(_said("assistant", entry.text))
                case Handoff():
                    # Written by a model, so it gets no more trust than a model's other words.
                    if entry.note or current:
                        note = f"[{entry.agent} passed this to {entry.to}] {entry.note}".rstrip()
                        lines.append(_said("assistant", note))
                case ToolUse():
                    # Our own ids are short, unique and the same in every request, whatever the model's were.
                    call_id, arguments = f"t{turn:05}c{index:02}", to_json(entry.arguments)
                    call = Content.from_function_call(call_id, entry.tool, arguments=arguments)
                    shown = excerpt(entry.result, self._result_limit)
                    result = Content.from_function_result(call_id, result=_contents(shown, entry.attachments))
                    lines += [
                        Line(entry.agent, Message("assistant", [call]), tokens_in(entry.tool + arguments)),
                        Line(entry.agent, Message("tool", [result]), tokens_in(shown, entry.attachments)),
                    ]
        return lines


def tokens_in(text: str, attachments: Sequence[Attachment] = ()) -> int:
    """Estimate one message. Counting bytes allows for scripts that take a token a character."""
    return len(text.encode(errors="replace")) // 4 + 4 + _FILE_TOKENS * len(attachments)


def _within(limit: int, summaries: list[Line], lines: list[Line]) -> list[Line]:
    """Leave out the oldest exchanges, then the summaries, until the rest fits. The last question always stays."""
    excess = _total(summaries) + _total(lines) - limit
    if excess <= 0:
        return summaries + lines
    # In whole steps, so that the request begins in the same way for many turns, and the provider's cache holds.
    excess += -excess % (limit // 4 + 1)
    start, last = 0, _last_question(lines)
    while start < last and (excess > 0 or lines[start].message.role != "user"):
        excess -= lines[start].tokens
        start += 1
    kept = summaries + lines[start:]
    return kept if _total(kept) <= limit else lines[start:]


def _last_question(lines: Sequence[Line]) -> int:
    return next((index for index in reversed(range(len(lines))) if lines[index].message.role == "user"), 0)


def _total(lines: Sequence[Line]) -> int:
    return sum(line.tokens for line in lines)


def _said(role: str, text: str, attachments: Sequence[Attachment] = ()) -> Line:
    return Line(None, Message(role, _contents(text, attachments)), tokens_in(text, attachments))


def part_of(agent: str, entries: Sequence[Entry], *, asked: bool = False) -> list[Entry]:
    """Keep what the agent said, did or was handed, and the messages that led to it. `asked`: and the last one."""
    kept: list[Entry] = []
    message: list[Entry] = []
    for entry in entries:
        if isinstance(entry, UserMessage):
            message = [entry]
        elif agent == (entry.to if isinstance(entry, Handoff) else entry.agent):
            kept += [*message, entry]
            message = []
    return kept + message if asked else kept


def _contents(text: str, attachments: Sequence[Attachment]) -> list[Content]:
    files = [content_of(file) for file in attachments]
    return [Content.from_text(text), *files] if text or not files else files
