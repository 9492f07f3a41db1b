"""Tells the functions that are sure to make a tool, so that building their schemas can wait for their first use."""

import inspect
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

from .injection import is_injected

_SCALARS = (str, int, float, bool, NoneType)


def is_plain(function: object) -> bool:
    """Say whether this is a function of text, numbers, choices and lists of those. False only means "try it now"."""
    if not inspect.isfunction(function):
        return False
    try:
        hints, parameters = get_type_hints(function, include_extras=True), inspect.signature(function).parameters
    except Exception:  # An annotation in quotes may raise anything.
        return False
    return all(
        _is_free(name)
        and (parameter.default is parameter.empty or _is_plain_value(parameter.default))
        and (is_injected(kind := hints.get(name, str)) or _is_plain_type(kind))
        for name, parameter in parameters.items()
    )


def _is_free(name: str) -> bool:
    """Each parameter becomes a field of a pydantic model, which keeps some names for itself."""
    return not (name.startswith(("_", "model_")) or name == "Config" or hasattr(BaseModel, name))


def _is_plain_type(kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _is_plain_type(arguments[0]) and len(arguments) == 2 and _only_describes(arguments[1])
    if origin is Literal:
        return bool(arguments) and all(map(_is_plain_value, arguments))
    if origin in (list, Union, UnionType):
        return all(map(_is_plain_type, arguments))
    return kind in _SCALARS


def _is_plain_value(value: object) -> bool:
    return value.isprintable() if type(value) is str else type(value) in _SCALARS


def _only_describes(note: object) -> bool:
    if isinstance(note, FieldInfo):
        described: Any = Field(description=str(note.description))
        return note.asdict() == described.asdict()
    return isinstance(note, str)
