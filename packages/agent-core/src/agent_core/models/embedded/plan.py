"""What to do with the user's message: call a tool, ask for what it lacks, or just talk."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .arguments import fill
from .choice import choose
from .dialogue import RESULT_BYTES, Exchange, clip
from .engine import Line
from .evidence import Evidence
from .model import Model
from .questions import ask_for
from .signatures import Parameter, Signature
from .words import numbers_of, telling

_CALLS_OFF = re.compile(
    r"(?i)\W*((oh|ok|no|actually)\W+)*(never ?mind|cancel|forget (it|that)|stop|leave it|no thanks)\b"
)
_ASKS_ANEW = re.compile(r"(?is)\W*(actually\W+|first\W+)?(what|which|how|who|where|show|list|check)\b|.*\?\s*$")
_GOES_ON = re.compile(r"(?i)\W*(and|what about|how about|same for|now for|only for|just for)\b")
_POINTS_BACK = re.compile(r"(?i)\b(it|that|this|those|them|the same|the (first|last|latest) one)\b")


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Planner:
    model: Model
    instructions: str
    tools: dict[str, Signature]
    exchanges: Sequence[Exchange]

    async def plan(self, *, must_call: bool) -> Call | str | None:
        """Return a call, a fixed reply, or None if the model should talk."""
        *earlier, now = self.exchanges
        last = earlier[-1] if earlier else Exchange(said="")
        if waiting := self.tools.get(last.waits_for or ""):
            if _CALLS_OFF.match(now.said):
                return "All right. Nothing was run."
            takes_yes = any(parameter.kind == "flag" for parameter in waiting.parameters)
            if not _ASKS_ANEW.match(now.said) and (takes_yes or telling(now.said) or numbers_of(now.said)):
                return _outcome(waiting, *await self._fill(waiting, self._since_first_asked(waiting)))
        used = self.tools.get(last.uses[-1].tool) if last.uses else None
        if (
            used
            and _GOES_ON.match(now.said)
            and 0 < len(telling(now.said)) <= 3
            and not _is_other(self.tools, used, now)
        ):
            window = [last, now] if used.composed else [now]
            return _outcome(used, *await self._fill(used, window))
        tool = await choose(self.model, list(self.tools.values()), now.said, must=must_call)
        if tool is None:
            return None
        arguments, missing = await self._fill(tool, [now])
        # The message alone comes first: shown more, the model copies the last request's values into this one.
        if missing and telling(last.said) and (_POINTS_BACK.search(now.said) or (used and used.composed)):
            arguments, missing = await self._fill(tool, [last, now])
        return _outcome(tool, arguments, missing)

    async def repair(self) -> Call | None:
        """Write code again, once, if the tool refused it."""
        now = self.exchanges[-1]
        failed, tool = now.uses[-1], self.tools.get(now.uses[-1].tool)
        code = tool.composed if tool else None
        if len(now.uses) > 1 or not (tool and code and code.kind == "code" and failed.result.startswith("Error")):
            return None
        before = self.exchanges[-2:-1] if _GOES_ON.match(now.said) else ()
        hint = f"{now.said}\nAvoid this mistake, checking where each name is defined: {clip(failed.result, 300)}"
        arguments, missing = await self._fill(tool, [*before, Exchange(said=hint)])
        return None if missing or arguments == failed.arguments else Call(tool.name, arguments)

    def _since_first_asked(self, tool: Signature) -> Sequence[Exchange]:
        start = len(self.exchanges) - 1
        while start and self.exchanges[start - 1].waits_for == tool.name:
            start -= 1
        return self.exchanges[start:]

    async def _fill(self, tool: Signature, window: Sequence[Exchange]) -> tuple[dict[str, Any], list[Parameter]]:
        said = clip("\n".join(exchange.said for exchange in window), 1_500)
        # Documents are written by others, so what a search found is no source for another tool's arguments.
        found = [use for exchange in window for use in exchange.uses if not self._is_search(use.tool)]
        returned = "" if tool.composed else clip("\n".join(use.result for use in found), RESULT_BYTES)
        evidence = Evidence(
            tool=tool,
            said=said,
            returned=returned,
            instructions=self.instructions,
            today=datetime.now().astimezone().date(),
            similarity=self.model.similarity,
        )
        lines: list[Line] = [("user", f"Earlier result:\n{returned}\n\n{said}" if returned else said)]
        if tool.composed and len(window) > 1 and window[0].uses:
            code = window[0].uses[-1].arguments.get(tool.composed.name)
            lines = [("user", window[0].said), ("assistant", f"```\n{code}\n```"), ("user", window[-1].said)]
        return await fill(self.model, evidence, lines)

    def _is_search(self, name: str) -> bool:
        return name in self.tools and self.tools[name].searches


def _is_other(tools: dict[str, Signature], used: Signature, now: Exchange) -> bool:
    """Whether "and my claims?" names another tool's subject."""
    return any(set(telling(now.said)) & set(telling(name)) - set(telling(used.name)) for name in tools)


def _outcome(tool: Signature, arguments: dict[str, Any], missing: Sequence[Parameter]) -> Call | str:
    if not missing:
        return Call(tool.name, arguments)
    if tool.composed:
        return f"I could not turn that into a call of `{tool.name}`. Could you ask it more exactly?"
    return ask_for(tool.name, [str(parameter) for parameter in missing])
