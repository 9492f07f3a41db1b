"""Checks that a model can be offered a specialist's tools, and can tell how to use them."""

import inspect
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from agent_framework import FunctionTool

from ..config import AgentConfig
from ..declarations import Declaration
from ..errors import ConfigError
from ..specialist import Specialist
from ..stores.memory import Memory
from ..testing.wire import MAX_TOOLS, Refusal, check_schema
from ..tools.injection import injected_parameters
from .findings import Finding
from .sources import Source


def check_tools(source: Source, specialist: Specialist | None) -> Iterator[Finding]:
    """`specialist` is None if it was set aside. Those of its tools that can be bound are checked all the same."""
    config = source.declared.config
    tools = specialist.tools if specialist else list(_bound_alone(source.declared))
    # The router adds a tool, and so may file search and the `auto` tier.
    room = MAX_TOOLS - 1 - config.file_search_enabled - (config.model == "auto")
    if len(tools) > room:
        message = f"It has {len(tools)} tools, and model APIs leave room for {room}. Split it in two."
        yield source.finding("tool-count", message, "tools")
    for tool in tools:
        if isinstance(tool, FunctionTool):
            function = inspect.unwrap(cast(Any, tool.func))
            for check, fault in _faults(tool, function):
                finding = source.finding(check, f"Tool {tool.name!r} {fault}", tool.name)
                if code := getattr(function, "__code__", None):
                    finding = replace(finding, file=Path(code.co_filename), line=code.co_firstlineno)
                yield finding
        elif "type" not in tool:
            keys = [str(key) for key in cast(Mapping[Any, Any], tool)]
            message = f"The tool entry with {', '.join(keys)} is no tool. Write a function's name, or mcp:<name>:<url>."
            yield source.finding("tool-entry", message, *keys, "tools")
    if config.output and (fault := _refusal(config.output.__name__, config.output.model_json_schema)):
        yield source.finding("output-schema", f"Its output model {fault}", "output")


def _bound_alone(declared: Declaration) -> Iterator[Any]:
    for listed in declared.config.tools:
        with suppress(ConfigError):
            config = AgentConfig(name="alone", description="One tool.", tools=[listed])
            yield from replace(declared, config=config).load().tools


def _faults(tool: FunctionTool, function: Any) -> Iterator[tuple[str, str]]:
    if not tool.description.strip():
        yield "tool-docstring", "has no docstring, so the model must guess what it does. Add one."
    properties = tool.parameters().get("properties", {})
    for name, parameter in inspect.signature(function).parameters.items():
        # A tool that was given a schema of its own needs no annotations.
        if name in properties and parameter.annotation is parameter.empty and _is_inferred(tool):
            yield "tool-types", f"gives no type for {name!r}. Annotate it, as in `{name}: str`."
    if Memory in injected_parameters(function).values() and not inspect.iscoroutinefunction(function):
        yield "tool-memory", "takes Memory, whose methods are async. Make it `async def`, and await them."
    if fault := _refusal(tool.name, tool.parameters):
        yield "tool-schema", fault


def _is_inferred(tool: FunctionTool) -> bool:
    return tool.input_model is not None and tool.input_model.__name__ == f"{tool.name}_input"


def _refusal(name: str, describe: Any) -> str | None:
    try:
        schema = describe()
        json.dumps(schema, allow_nan=False)
        check_schema(name, schema, strict=False)
    except Refusal as refusal:
        reason = str(refusal).partition(": ")[2]
    except Exception as error:
        reason = str(error).partition("\n")[0].rstrip(".") + "."
    else:
        return None
    return (
        f"has a schema that a model API would refuse: {reason} "
        "Use str, int, float, bool, Literal, list[...] or a pydantic model of these; not a tuple."
    )
