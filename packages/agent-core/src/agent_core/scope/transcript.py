"""The log as a model sees it: everyone's text, and its own agent's tool calls and results."""

from collections.abc import Iterable, Sequence

from agent_framework import Content, Message

from ..records import Attachment, Entry, Handoff, Reply, ToolUse, TurnRecord, UserMessage
from ..stores.base import to_json

# Roughly what the framework's objects for one entry weigh, beyond their text.
_ENTRY_BYTES = 3_000


def excerpt(result: str, limit: int) -> str:
    if len(result) <= limit:
        return result
    return f"{result[:limit]}\n[Only the first {limit:,} of {len(result):,} characters are shown.]"


def attachments_of(contents: Iterable[Content]) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(uri=content.uri, media_type=content.media_type or "application/octet-stream", name=content.name)
        for content in contents
        if content.type in ("data", "uri") and content.uri
    )


class Transcript:
    """A conversation's finished turns. It is kept between turns, so that each is read and converted only once."""

    def __init__(self, epoch: str, result_limit: int) -> None:
        self.epoch = epoch
        self.records: list[TurnRecord] = []
        self.size = 0
        """An estimate of the memory that it holds, in bytes."""
        self._result_limit = result_limit
        self._messages: list[tuple[str | None, Message]] = []

    @property
    def turns(self) -> int:
        return self.records[-1].number if self.records else 0

    def append(self, record: TurnRecord) -> None:
        self.records.append(record)
        self._messages += self._convert(record.entries, record.number)
        self.size += len(to_json(record.entries)) + _ENTRY_BYTES * len(record.entries)

    def view(
        self, agent: str, this_turn: Sequence[Entry], *, private: bool = False, own: bool = False
    ) -> list[Message]:
        """List what `agent` may see, or with `own` only its part of earlier turns.

        The objects are shared between turns, unless `private` asks for new ones.
        """
        earlier = self._messages
        if own:
            earlier = [pair for r in self.records for pair in self._convert(_part_of(agent, r.entries), r.number)]
            this_turn = _part_of(agent, this_turn, asked=True)
        elif private:
            earlier = [pair for record in self.records for pair in self._convert(record.entries, record.number)]
        now = self._convert(this_turn, self.turns + 1, current=True)
        return [message for owner, message in (*earlier, *now) if owner is None or owner == agent]

    def _convert(
        self, entries: Sequence[Entry], turn: int, *, current: bool = False
    ) -> list[tuple[str | None, Message]]:
        """Pair each message with the only agent that may see it, or with None."""
        pairs: list[tuple[str | None, Message]] = []
        for index, entry in enumerate(entries):
            match entry:
                case UserMessage():
                    pairs.append((None, Message("user", _contents(entry.text, entry.attachments))))
                case Reply():
                    # Model APIs take no files from the assistant, so those stay in the log.
                    if entry.text:
                        pairs.append((None, Message("assistant", [entry.text])))
                case Handoff():
                    # Written by a model, so it gets no more trust than a model's other words.
                    if entry.note or current:
                        note = f"[{entry.agent} passed this to {entry.to}] {entry.note}".rstrip()
                        pairs.append((None, Message("assistant", [note])))
                case ToolUse():
                    # Our own ids are short, unique and the same in every request, whatever the model's were.
                    call_id = f"t{turn:05}c{index:02}"
                    call = Content.from_function_call(call_id, entry.tool, arguments=to_json(entry.arguments))
                    shown = _contents(excerpt(entry.result, self._result_limit), entry.attachments)
                    result = Content.from_function_result(call_id, result=shown)
                    pairs += [(entry.agent, Message("assistant", [call])), (entry.agent, Message("tool", [result]))]
        return pairs


def _part_of(agent: str, entries: Sequence[Entry], *, asked: bool = False) -> list[Entry]:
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
    files = [Content.from_uri(file.uri, media_type=file.media_type, name=file.name) for file in attachments]
    return [Content.from_text(text), *files] if text or not files else files
