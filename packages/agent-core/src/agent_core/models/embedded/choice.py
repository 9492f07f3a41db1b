"""Which tool a message asks for, if any. Neither the model nor the encoder is good at this alone."""

from collections.abc import Sequence
from itertools import zip_longest

from .dates import names_a_time, without_days
from .dialogue import clip
from .model import Model
from .signatures import Signature
from .words import numbers_of, telling, words_of

MOST_TOOLS = 8
_MODEL_WEIGHT = 0.15
_CATCH_ALL = 0.35
_NO_NUMBER = 0.15
_SPECIFIC = 0.2

_CHAT = Signature(
    name="chat",
    summary="Reply to a greeting, thanks or small talk.",
    examples=("hi!", "thanks, what is your name?"),
    parameters=(),
)
_SMALL_TALK = (
    *("hello", "thanks a lot", "goodbye", "how are you?", "ok", "who are you?", "what can you do?", "my name is Sam"),
    *("tell me something funny", "that worked, great", "nice weather today", "have a good weekend", "are you a robot?"),
    *("what did I just say?", "you have been very helpful", "that's all I needed", "what is my name?"),
    *("what is the capital of Italy?", "who won the game last night?", "what's your favourite film?", "I feel tired"),
)
_SEARCHES = ("how do I set up email?", "the screen is not working")


async def choose(model: Model, tools: Sequence[Signature], message: str, *, must: bool = False) -> Signature | None:
    """Pick a tool, or None for small talk unless one `must` be picked."""
    names_a_tool = any(words_of(tool.name)[-1:] == [word] for tool in tools for word in words_of(message))
    if not must and not telling(message) and not names_a_tool:
        return None
    scores = {tool.name: _closeness(model, tool, message) for tool in tools}
    kept = sorted(scores, key=lambda name: -scores[name])[:MOST_TOOLS]
    choices = [tool for tool in tools if tool.name in kept]
    if not must:
        choices.append(_CHAT)
        scores[_CHAT.name] = model.similarity([message], _SMALL_TALK)[0] - _SPECIFIC * names_a_time(message)
    weights = await model.weigh(_prompt(choices, message), [f" {tool.name}\n" for tool in choices])
    totals = [scores[tool.name] + _MODEL_WEIGHT * weight for tool, weight in zip(choices, weights, strict=True)]
    best = choices[totals.index(max(totals))]
    return None if best is _CHAT else best


def _closeness(model: Model, tool: Signature, message: str) -> float:
    score = model.similarity([message], [f"{' '.join(words_of(tool.name))}: {tool.summary}", *tool.examples])[0]
    if tool.composed:
        return max(score, _CATCH_ALL)
    needs_number = any(parameter.required and parameter.kind == "number" for parameter in tool.parameters)
    return score - _NO_NUMBER * (needs_number and not numbers_of(without_days(message)))


def _prompt(tools: Sequence[Signature], message: str) -> str:
    """A list to go on with, which a small model does better than it follows an order. Only its end ever changes."""
    listed = "".join(f"- {t.name}({', '.join(p.name for p in t.parameters)}): {t.summary}\n" for t in tools)
    shots = [[f"Message: {example}\nTool: {tool.name}\n\n" for example in _examples(tool)] for tool in tools]
    mixed = "".join(shot for row in zip_longest(*shots, fillvalue="") for shot in row)
    return f"Tools:\n{listed}\n{mixed}Message: {' '.join(clip(message, 400).split())}\nTool:"


def _examples(tool: Signature) -> Sequence[str]:
    if tool.examples:
        return tool.examples[:3]
    return _SEARCHES if tool.searches else [tool.summary]
