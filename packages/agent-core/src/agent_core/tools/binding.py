"""Turns a function or a framework tool into the tool that a specialist's model is offered."""

import copy
from collections.abc import Callable
from typing import Any, cast

from agent_framework import FunctionTool, tool
from pydantic import ConfigDict, create_model, validate_call

from .injection import injected_parameters, with_injection


def bind_tool(source: FunctionTool | Callable[..., Any]) -> FunctionTool:
    """Return a tool whose injected parameters are hidden and supplied. The author's own object is left as it is."""
    declared = source if isinstance(source, FunctionTool) else tool(source)
    if declared.func is None:
        raise TypeError("it has no function to run")
    bound = _without(declared, set(injected_parameters(declared.func)))
    if (bound.additional_properties or {}).get("approvers"):
        # Outside a `Runtime` nothing reads the approvers, and the framework goes by this alone.
        bound.approval_mode = "always_require"
    schema = bound.parameters()
    function = declared.func
    if "$defs" in schema:
        # The framework would pass a dict where the function asks for a model.
        function = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    bound.func = with_injection(function)
    drop_titles(schema)
    return bound


def drop_titles(schema: dict[str, Any]) -> None:
    """Titles only repeat the names, in every request."""
    for part in (schema, *schema.get("properties", {}).values()):
        if isinstance(part, dict):
            cast(dict[str, Any], part).pop("title", None)


def _without(declared: FunctionTool, hidden: set[str]) -> FunctionTool:
    if not hidden or declared.input_model is None:
        return copy.copy(declared)
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in declared.input_model.model_fields.items()
        if name not in hidden
    }
    return FunctionTool(
        name=declared.name,
        description=declared.description,
        approval_mode="always_require" if declared.approval_mode == "always_require" else None,
        max_invocations=declared.max_invocations,
        max_invocation_exceptions=declared.max_invocation_exceptions,
        additional_properties=declared.additional_properties,
        result_parser=declared.result_parser,
        func=declared.func,
        input_model=create_model(f"{declared.name}_input", **fields),
    )
