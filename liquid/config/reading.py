"""Reading liquid.toml."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from collections.abc import Callable
from typing import Any

from liquid.base import files
from liquid.base.diagnostics import InputError
from liquid.base.files import file_error
from liquid.base.source import Source, Span
from liquid.options import FrontEnd, Options

# Every option is a key, with its annotation as its type, except those that choose an output.
KEYS: dict[str, str] = {"paths": "Sequence[str]", "baseline": "str"} | {
    name: annotation.removesuffix(" | None")
    for name, annotation in Options.__annotations__.items()
    if name not in ("certificate", "hovers", "deadline")
}
_PATHS = ("paths", "baseline", "include", "exclude", "qualifiers")
_TYPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "bool": ("true or false", lambda value: type(value) is bool),
    "int": ("a whole number, 0 or more", lambda value: type(value) is int and value >= 0),
    "float": (
        "a number, 0 or more",
        lambda value: type(value) in (int, float) and 0 <= value < 1e15,
    ),
    "str": ("a string that is not empty", lambda value: _is_name(value)),
    "Sequence[str]": (
        "a list of strings that are not empty",
        lambda value: type(value) is list and all(map(_is_name, value)),
    ),
}


def read(path: str) -> dict[str, Any]:
    if not os.path.isfile(path):
        raise file_error(path, "there is no such configuration file")
    source = files.read(path)
    settings = _parse(source)
    for key, value in settings.items():
        if key not in KEYS:
            near = difflib.get_close_matches(key, KEYS, 1)
            hint = f"did you mean `{near[0]}`?" if near else f"the keys are {', '.join(KEYS)}"
            raise InputError(f"there is no setting `{key}`; {hint}", _place(source, key))
        description, fits = _TYPES[KEYS[key]]
        if not fits(value):
            raise InputError(f"`{key}` must be {description}", _place(source, key))
    if settings.get("front_end", FrontEnd.AUTO) not in [*FrontEnd]:
        message = f"`front_end` must be one of {', '.join(FrontEnd)}"
        raise InputError(message, _place(source, "front_end"))
    if settings.get("ideal") and settings.get("strict"):
        raise InputError("`ideal` and `strict` exclude each other", _place(source, "strict"))

    def placed(key: str, name: str) -> str:
        there = os.path.normpath(os.path.join(os.path.dirname(path), name))
        built_in = key == "qualifiers" and name.isidentifier() and not os.path.exists(there)
        return name if built_in else there

    settings.setdefault("paths", ["."])
    for key in settings.keys() & _PATHS:
        value = settings[key]
        settings[key] = (
            placed(key, value) if KEYS[key] == "str" else [placed(key, v) for v in value]
        )
    return settings


def _is_name(value: object) -> bool:
    return type(value) is str and value != "" and "\0" not in value


def _parse(source: Source) -> dict[str, Any]:
    try:
        return tomllib.loads(source.text.encode("latin-1").decode("utf-8", "replace"))
    except RecursionError:
        raise file_error(source.path, "this is nested too deeply") from None
    except ValueError as error:  # whose place is only in its text, before Python 3.14
        what, _, where = str(error).partition(" (at ")
        lines = source.text.rstrip().split("\n")
        found = re.match(r"line (\d+)", where)
        line = min(int(found[1]), len(lines)) if found else len(lines)
        start = sum(len(each) + 1 for each in lines[: line - 1])
        span = Span(source, start, start + len(source.line(line)))
        raise InputError(f"this is not TOML: {what[0].lower()}{what[1:]}", span) from None


def _place(source: Source, key: str) -> Span:
    """tomllib keeps no positions."""
    name = re.escape(key.encode().decode("latin-1"))
    found = re.search(rf"""(?m)^[ \t\[]*["']?({name})["']?[ \t]*[=.\]]""", source.text)
    return Span(source, *(found.span(1) if found else (0, 0)))
