"""Fills in a template with copier, and quotes people's text for the files that it writes."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import ConfigError

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def quoted(text: str, mark: str = '"') -> str:
    """Write text as a string that Python, TOML and YAML all read back unchanged."""
    return mark + "".join(f"\\{mark}" if each == mark else _spell(each) for each in text) + mark


def python_string(text: str) -> str:
    """Quote text with the marks that ruff's formatter would choose."""
    return quoted(text, "'" if text.count('"') > text.count("'") else '"')


def render(template: str | Path, folder: Path, answers: Mapping[str, object], *, ask: bool = False) -> None:
    """Write a template into `folder`. Its own further questions take their defaults, unless `ask` is set."""
    from copier import run_copy
    from copier.errors import UnsafeTemplateError

    data = {**answers, "quoted": quoted, "python_string": python_string}
    try:
        run_copy(str(template), folder, data, defaults=not ask, quiet=True)
    except UnsafeTemplateError:
        raise ConfigError(
            f"The template {template} runs code of its own. If you trust it, list it under `trust` in copier's "
            "settings file."
        ) from None
    except Exception as error:
        raise ConfigError(f"The template {template} cannot be used: {error}") from error


def _spell(character: str) -> str:
    if character.isprintable() or character in _ESCAPES:
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
