"""Finding and reading the files that a check needs. Nothing else touches the user's files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from liquid.diagnostics import InputError
from liquid.options import Options
from liquid.record import Record
from liquid.source import Source, Span

LARGEST_FILE = 8 * 2**20
_PACKAGE = os.path.dirname(__file__)

Texts = Mapping[str, str]  # by path: what stands in for the content of those files


class Input(Record):
    """A program and the files that go with it."""

    program: Source
    interface: Source | None
    annotations: Source | None
    qualifiers: tuple[Source, ...]  # the user's
    defaults: Source | None


def programs(paths: Iterable[str]) -> list[str]:
    """A folder stands for the `.ml` files under it, leaving out hidden folders and build output."""
    found = []
    for path in paths:
        inside = []
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "_")))
            inside += [os.path.join(folder, name) for name in sorted(names) if name.endswith(".ml")]
        found += inside or [path]
    return list(dict.fromkeys(found))


def load(path: str, options: Options, texts: Mapping[str, str] = {}) -> Input:
    stem = os.path.splitext(path)[0]

    def current(path: str) -> Source:
        return Source(path, texts[path].encode()) if path in texts else read(path)

    def beside(*suffixes: str) -> list[Source]:
        paths = [stem + suffix for suffix in suffixes]
        return [current(each) for each in paths if each in texts or os.path.isfile(each)]

    for folder in options.include:
        if not os.path.isdir(folder):
            raise file_error(os.fspath(folder), "there is no such folder to take .mli files from")
    program = current(path)
    qualifiers = [read(_qualifier_file(name)) for name in options.qualifiers]
    return Input(
        program,
        next(iter(beside(".mli")), None),
        next(iter(beside(".mlq")), None),
        (*qualifiers, *(beside(".quals", ".hquals") if options.side_qualifiers else ())),
        read(_built_in("default.quals")) if options.default_qualifiers else None,
    )


def structural_qualifiers() -> Source:
    return read(_built_in("measures.quals"))


def module_file(
    folders: Iterable[str], module: str, suffixes: Sequence[str] = (".ml", ".mli")
) -> str | None:
    """The first file that OCaml would take for the module."""
    stems = module[0].lower() + module[1:], module
    paths = [os.path.join(f, stem + s) for f in folders for s in suffixes for stem in stems]
    return next(filter(os.path.isfile, paths), None)


def read(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except IsADirectoryError:
        raise file_error(path, "this folder has no .ml file") from None
    except OSError as error:
        raise file_error(path, f"cannot read this file: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise file_error(path, f"this file is larger than the limit of {LARGEST_FILE >> 20} MiB")
    return Source(path, content)


def reread(path: str) -> Source:
    """A file that was checked. It is empty if it cannot be read again, as a pipe cannot."""
    try:
        return read(path) if os.path.isfile(path) else Source(path, b"")
    except InputError:
        return Source(path, b"")


def file_error(path: str, message: str) -> InputError:
    return InputError(message, Span(Source(path, b""), 0, 0))


def _qualifier_file(name: str) -> str:
    shipped = _built_in(name.removesuffix(".quals") + ".quals")
    return shipped if not os.path.exists(name) and os.path.isfile(shipped) else name


def _built_in(name: str) -> str:
    """A wheel has the folder inside the package, and a checkout has it beside."""
    inside = os.path.join(_PACKAGE, "qualifiers")
    folder = (
        inside if os.path.isdir(inside) else os.path.join(os.path.dirname(_PACKAGE), "qualifiers")
    )
    return os.path.join(folder, name)
