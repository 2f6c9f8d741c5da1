"""Reading files and folders, and the names of their modules."""

from __future__ import annotations

import os
from collections.abc import Iterable

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span

PACKAGE = os.path.dirname(os.path.dirname(__file__))
LARGEST_FILE = 8 * 2**20
_USUAL_FILE = 2**16


def canonical(path: str) -> str:
    """Resolves links in the folder only, since OCaml names a module after the link itself."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def shown(path: str) -> str:
    """The path as messages show it: relative, unless that climbs two folders or more."""
    relative = os.path.relpath(path)
    return path if relative.startswith(os.path.join("..", "..")) else relative


def module_name(path: str) -> str:
    stem = os.path.basename(path).partition(".")[0]
    return stem[:1].upper() + stem[1:]


def interface_file(folders: Iterable[str], module: str) -> str | None:
    """The first `.mli` that OCaml would take for the module."""
    stems = module[0].lower() + module[1:], module
    paths = [os.path.join(folder, f"{stem}.mli") for folder in folders for stem in stems]
    return next(filter(os.path.isfile, paths), None)


def user_folder(variable: str, default: str) -> str:
    """One of XDG's base directories. The default lies in the user's home."""
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), default)


def find_program(name: str) -> str | None:
    """As `shutil.which`, whose import would slow every start."""
    paths = [os.path.join(folder, name) for folder in os.get_exec_path() if folder]
    return next((each for each in paths if os.path.isfile(each) and os.access(each, os.X_OK)), None)


def listing(folder: str) -> list[str]:
    """The names in a folder that are not hidden, or none if it cannot be read."""
    try:
        return sorted([name for name in os.listdir(folder) if not name.startswith(".")])
    except OSError:
        return []


def read(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            content = file.read(_USUAL_FILE)  # `read` allocates all that it is asked for
            if len(content) == _USUAL_FILE:
                content += file.read(LARGEST_FILE + 1 - _USUAL_FILE)
    except IsADirectoryError:
        raise file_error(path, "this folder has no .ml file") from None
    except OSError as error:
        what = "folder" if os.path.isdir(path) else "file"
        raise file_error(path, f"cannot read this {what}: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise file_error(path, f"this file is larger than the limit of {LARGEST_FILE >> 20} MiB")
    return Source(path, content)


def reread(path: str) -> Source:
    """Reads a checked file again. The result is empty if that fails, as it does for a pipe."""
    try:
        return read(path) if os.path.isfile(path) else Source(path, b"")
    except InputError:
        return Source(path, b"")


def file_error(path: str, message: str) -> InputError:
    return InputError(message, Span(Source(path, b""), 0, 0))
