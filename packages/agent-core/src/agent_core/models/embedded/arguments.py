"""Fill in a tool's arguments: by rule where the message leaves no doubt, else by the model, and always checked."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .engine import Line, Prompt
from .evidence import Evidence
from .model import Model
from .signatures import Parameter
from .words import words_of

LONG_MESSAGE = 200
"""A longer message is passed on whole as prose: the model would be slow to copy it, and might drop what matters."""


async def fill(model: Model, evidence: Evidence, lines: Sequence[Line]) -> tuple[dict[str, Any], list[Parameter]]:
    """Return the arguments that have a source, and the parameters to ask for. `lines` is what the model is shown."""
    tool = evidence.tool
    # An unclear day is asked for even if optional: the default would quietly stand in for the day that was meant.
    needed = [p for p in tool.parameters if p.required or (p.kind == "date" and evidence.days(p))]
    possible = [parameter for parameter in tool.parameters if evidence.could_give(parameter)]
    if missing := [parameter for parameter in needed if parameter not in possible]:
        return {}, missing
    arguments = {p.name: value for p in possible if (value := _by_rule(evidence, p)) is not None}
    if tool.composed and tool.composed.kind == "code":
        written = {tool.composed.name: await _write_code(model, evidence, tool.composed, lines)}
    elif any(p.name not in arguments for p in possible) and not tool.composed:
        written = await _write_json(model, evidence, [p for p in possible if p.name not in arguments], lines)
    else:
        written = {}
    for parameter in possible:
        if (value := evidence.support(parameter, written.get(parameter.name))) is not None:
            arguments[parameter.name] = value
    ordered = {p.name: arguments[p.name] for p in tool.parameters if p.name in arguments}
    return ordered, [parameter for parameter in needed if parameter.name not in arguments]


def _by_rule(evidence: Evidence, parameter: Parameter) -> Any:
    is_long = len(evidence.said) > LONG_MESSAGE
    alone = sum(other.kind == parameter.kind for other in evidence.tool.parameters) == 1
    if parameter.required and (parameter.kind == "search" or (parameter.kind == "prose" and is_long)):
        return evidence.said
    if parameter.kind == "date" and alone and len(days := set(filter(None, evidence.days(parameter)))) == 1:
        return str(days.pop())
    if not evidence.denies and (named := evidence.named_items(parameter)):
        return named
    plain = len(evidence.tool.parameters) == 1 or parameter.name == "year"
    if parameter.schema.get("type") == "integer" and plain and len(numbers := evidence.numbers(parameter)) == 1:
        number = numbers.pop()
        return evidence.support(parameter, int(number))
    if (
        parameter.kind == "choice"
        and alone
        and not evidence.denies
        and len(options := evidence.options(parameter)) == 1
    ):
        return options[0]
    return None


async def _write_code(model: Model, evidence: Evidence, parameter: Parameter, lines: Sequence[Line]) -> str:
    language = "sql" if "sql" in f"{parameter.name} {parameter.description}".lower() else ""
    system = f"{evidence.instructions}\n\nAnswer with the {parameter.name} alone. {parameter.description}"
    prompt = Prompt(lines=[("system", system), *lines], start=f"```{language}\n", stop=["```", ";"], max_tokens=200)
    code = (await model.complete(prompt)).strip()
    if evidence.support(parameter, code) is None:
        hint = " and ".join(f"the name '{name}'" for name in evidence.names) or "no date or value that I did not name"
        plainly: Line = ("user", f"{lines[-1][1]}\nFilter by {hint}.")
        code = (await model.complete(replace(prompt, lines=[*prompt.lines[:-1], plainly]))).strip()
    return code


async def _write_json(
    model: Model, evidence: Evidence, parameters: Sequence[Parameter], lines: Sequence[Line]
) -> dict[str, Any]:
    tool = evidence.tool
    listed = "".join(f"\n- {p.name}: {p.description or p.schema.get('type', '')}" for p in tool.parameters)
    system = f"{evidence.instructions}\n\nGive the arguments of {tool.name} as JSON. {tool.summary}{listed}"
    schema = {
        "type": "object",
        "properties": {parameter.name: _narrowed(evidence, parameter) for parameter in parameters},
        "required": [parameter.name for parameter in parameters if parameter.required or parameter.kind == "choice"],
    }
    start = f'<tool_call>[{{"name": "{tool.name}", "arguments": '
    text = await model.complete(Prompt(lines=[("system", system), *lines], start=start, schema=schema, max_tokens=250))
    with suppress(ValueError):
        return json.loads(text)
    return {}


def _narrowed(evidence: Evidence, parameter: Parameter) -> dict[str, Any]:
    if parameter.kind == "date":
        return {"enum": [str(day) for day in evidence.days(parameter) if day]}
    if parameter.kind == "choice":
        default = [] if parameter.required else [parameter.schema.get("default")]
        return {"enum": [*evidence.options(parameter), *default]}
    if parameter.kind == "prose" and len(evidence.said) <= LONG_MESSAGE:
        return {"enum": _excerpts(evidence)}
    if parameter.kind == "number":
        # Left free, the model may write digits until it is cut off.
        signed = {sign * number for number in evidence.numbers(parameter) for sign in (1, -1)}
        numbers = [int(number) if number == int(number) else number for number in sorted(signed) if abs(number) < 1e15]
        return {"enum": [number for number in numbers if evidence.support(parameter, number) is not None]}
    # A pattern would force the model to make up a value that fits, and llama.cpp refuses many.
    return {key: value for key, value in parameter.schema.items() if key not in ("pattern", "maxLength")}


def _excerpts(evidence: Evidence) -> list[str]:
    """List the user's phrases, each from some word to the end of a clause. Left free, the model embroiders."""
    said = evidence.said
    starts = [word.start() for word in re.finditer(r"\S+", said)]
    ends = [end.start() for end in re.finditer(r"[,;:.!?]+(?!\S)|\n|\Z", said)]
    phrases = dict.fromkeys(said[start:end] for start in starts for end in ends if start < end)
    return [phrase for phrase in phrases if set(evidence.subject) & set(words_of(phrase))] or [said]
