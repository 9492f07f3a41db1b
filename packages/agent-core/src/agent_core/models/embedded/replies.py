"""The words of a reply. A tool's result is quoted wherever the model's wording would add only time and risk."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from .dialogue import RESULT_BYTES, Exchange, Use, clip, recent_lines
from .engine import Line, Prompt
from .model import Model
from .signatures import Signature
from .words import numbers_of, stem, telling, words_of

QUOTED_CHARACTERS = 3_000
_FAILURE = re.compile(r"(?i)error|fail|false|denied|reject|refus|invalid|unable|cannot|unknown|\bnot\b|\bno\b|null")
_DEED = re.compile(
    r"(?i)\b(?:I|we|has|have|is|are|was|were|I['\u2019]ve|we['\u2019]ve|it['\u2019]s)"
    r"(?: (?:have|been|just|now|already|also|successfully))* (\w{2,}ed|sent|reset|set|made|done|paid|put)\b"
    r"|\b(?:I['\u2019]ll|I will|let me) (?!know|be\b|do my|try|help)(\w+)"
)
_READING = {stem(word) for word in ("received", "recorded", "listed", "based", "priced", "located", "ranked")}
_COURTESIES = {
    r"\b(bye|goodbye|see you|good night)\b": "Goodbye!",
    r"\b(thanks?|thx|cheers)\b": "You're welcome!",
    r"\b(hi|hello|hey|morning|afternoon|evening)\b[^?]*$": "Hello! What can I do for you?",
}
_LOOKS_BACK = re.compile(
    r"(?i)\b(it|that|this|why|again|earlier|before|said|say|told|ask(ed)?|remember)\b|\b(my|I)\b.*\?"
)
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])(?=\s)|(?<=\d\d[.!?])(?=\s)|(?<=\S)(?=\n)")


async def report(model: Model, now: Exchange, tool: Signature | None) -> AsyncGenerator[str]:
    """Say what a tool returned."""
    use = now.uses[-1]
    result = use.result.strip()
    if result.startswith("Not run"):
        yield re.split(r"(?<=\.) ", result)[0]
    elif result.startswith("Error"):
        yield f"That did not work. {_quote(result)}"
    elif tool and tool.searches and (passage := re.match(r"(?s)(\[[^\n]+\])\n(.+?)(?=\n\n\[[^\n]+\]\n|\Z)", result)):
        yield f"{_shorten(passage[2])}\n\nSource: {passage[1]}"
    elif _needs_wording(use, tool):
        question = (
            f"Question: {now.said}\nResult:\n{result}\n\nAnswer the question in one short sentence, from the result."
        )
        prompt = Prompt(lines=[("system", "You report results."), ("user", question)], max_tokens=80)
        async with aclosing(_vetted(model, prompt, f"{result} {use.arguments}", now.said, _quote(result))) as sentences:
            async for sentence in sentences:
                yield sentence
    else:
        yield _quote(result) or f"`{use.tool}` ran, and returned nothing."


async def talk(model: Model, instructions: str, exchanges: Sequence[Exchange]) -> AsyncGenerator[str]:
    """Make small talk for a specialist whose facts and deeds must come from its tools."""
    said = exchanges[-1].said
    if not telling(said) and (stock := [reply for cue, reply in _COURTESIES.items() if re.search(cue, said.lower())]):
        yield stock[0]
        return
    shown = exchanges if _LOOKS_BACK.search(said) else exchanges[-1:]
    lines = conversation(f"{instructions}\n\nReply in one short, friendly sentence.", shown)
    known = " ".join(text for _, text in lines)
    prompt = Prompt(lines=lines, max_tokens=50)
    async with aclosing(_vetted(model, prompt, "", known, "I have not run anything. What do you need?")) as sentences:
        async for sentence in sentences:
            yield sentence


def conversation(instructions: str, exchanges: Sequence[Exchange]) -> list[Line]:
    *earlier, now = exchanges
    results = "".join(f"\n\nResult of {use.tool}:\n{clip(use.result, RESULT_BYTES)}" for use in now.uses[-1:])
    return [
        ("system", instructions or "You are a helpful assistant."),
        *recent_lines(earlier),
        ("user", now.said + results),
    ]


def schema_of(response_format: Any) -> dict[str, Any]:
    """Take a pydantic model, a JSON schema, or either of OpenAI's wrappers."""
    if isinstance(response_format, type):
        model: Any = response_format
        return model.model_json_schema()
    if response_format.get("type") == "json_object":
        return {"type": "object"}
    inner = response_format.get("json_schema", response_format)
    return inner.get("schema", inner)


def _needs_wording(use: Use, tool: Signature | None) -> bool:
    result = use.result.strip()
    is_figure = bool(tool and tool.composed and not tool.searches) and len(result.splitlines()) <= 2
    is_data = result.startswith(("{", "[")) and len(result) > 2
    return (is_figure or is_data) and 0 < len(result.encode()) <= RESULT_BYTES and not _FAILURE.search(result)


async def _vetted(model: Model, prompt: Prompt, result: str, known: str, otherwise: str) -> AsyncGenerator[str]:
    """Stream whole sentences, up to the first with a figure or a deed that has no source."""
    figures = {round(number, digits) for number in numbers_of(f"{result} {known}") for digits in (0, 1, 2, 9)}
    deeds = {stem(word) for word in words_of(result)} | _READING

    def is_sound(sentence: str) -> bool:
        claimed = {stem((past or future).lower()) for past, future in _DEED.findall(sentence)}
        return numbers_of(sentence) - {1} <= figures and claimed <= deeds and "```" not in sentence

    rest, spoke = "", False
    async with aclosing(model.stream(prompt)) as pieces:
        async for piece in pieces:
            *whole, rest = _SENTENCE_END.split(rest + piece)
            for sentence in whole:
                if not is_sound(sentence):
                    yield "" if spoke else otherwise
                    return
                spoke = True
                yield sentence
    if rest.strip() and is_sound(rest) and not model.cut_off:
        yield rest
    elif not spoke:
        yield otherwise
    model.cut_off = False


def _quote(result: str) -> str:
    text = _shorten(result)
    if " | " in text or text.startswith(("{", "[")):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}\n{text}\n{fence}"
    return text.replace("\n", "  \n")


def _shorten(text: str) -> str:
    if len(text) <= QUOTED_CHARACTERS:
        return text
    return text[:QUOTED_CHARACTERS].rsplit("\n", 1)[0] + "\n(The rest is left out.)"
