"""Finding and loading the files that a check needs."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from liquid.base.files import PACKAGE, canonical, file_error, find_program, read
from liquid.base.record import Record
from liquid.base.source import Source
from liquid.ocaml.folders import TRANSLATED
from liquid.ocaml.layout import Layout
from liquid.options import FrontEnd, Options

SIDE_FILES = (".mli", ".mlq", ".quals", ".hquals")

Texts = Mapping[str, str]  # by path: what stands in for the content of those files


class Input(Record):
    """A program and the files that go with it."""

    program: Source
    interface: Source | None
    annotations: Source | None
    qualifiers: tuple[Source, ...]  # the user's
    defaults: Source | None


def programs(paths: Iterable[str], options: Options) -> list[str]:
    """A folder stands for the programs under it. A file comes once, as it was first spelt.

    A link to a file is a file of its own, as it is to OCaml: it has its own name and neighbours.
    """
    found: dict[tuple[str, str], str] = {}
    layout = Layout()
    for path in paths:
        for each in (os.path.isdir(path) and _chosen(path, options, layout)) or [path]:
            folder, name = os.path.split(each)
            found.setdefault((os.path.realpath(folder), os.path.normcase(name)), each)
    return list(found.values())


def is_left_out(path: str, options: Options, layout: Layout) -> bool:
    """Whether the file at this absolute path is excluded, or is vendored or data to dune."""
    patterns = [layout.in_sources(os.path.normpath(each)) for each in options.exclude]
    excluded = any(
        fnmatchcase(path, e) or fnmatchcase(path, os.path.join(e, "*")) for e in patterns
    )
    return excluded or layout.is_foreign(path)


def _chosen(folder: str, options: Options, layout: Layout) -> list[str]:
    """The files that a folder stands for. What is left out by default, or is a test, counts only
    if the folder has nothing else."""
    compiled = options.front_end != FrontEnd.BUILTIN
    files = {}
    for path in _under(folder):
        source = layout.in_sources(path)
        is_copy = source != canonical(path)
        if path.endswith(TRANSLATED):
            if compiled and layout.is_built(path) and find_program("ocamlc"):
                files[path] = source
        elif not is_copy or os.path.exists(source):  # else the build has written it
            files[path] = source
    ours = [path for path, source in files.items() if not is_left_out(source, options, layout)]
    return [path for path in ours or files if not layout.is_test(files[path])] or ours or [*files]


def _under(root: str) -> list[str]:
    """The programs below, except hidden ones and build output. An unreadable folder is listed
    itself, to get an error. Links come last, so that a folder goes by its own name if it can."""
    found, seen = [], set()
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = [each for each in listing if not each.name.startswith(".")]
        except OSError:
            found.append(folder)
            continue
        subfolders = []
        for entry in sorted(entries, key=lambda each: each.name):
            if not _may_be_folder(entry):
                # Reading a pipe may never end. A broken link gets its error.
                is_special = os.path.exists(entry) and not os.path.isfile(entry)
                if entry.name.endswith((".ml", *TRANSLATED)) and not is_special:
                    found.append(entry.path)
            elif entry.name.startswith("_"):
                continue
            elif not entry.is_symlink():
                subfolders.append(entry.path)
            elif not real.startswith(os.path.join(os.path.realpath(entry), "")):  # that is a loop
                waiting.append(entry.path)
        waiting.extendleft(reversed(subfolders))
    return found


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError as error:  # of a link
        return isinstance(error, PermissionError)


def all_paths(programs: Sequence[str], options: Options) -> list[str]:
    """The paths that a check of these programs may read, whether or not they exist."""
    stems = [os.path.splitext(path)[0] for path in programs]
    paths = [*programs, *[stem + suffix for stem in stems for suffix in SIDE_FILES]]
    paths += map(_qualifier_file, options.qualifiers)
    for folder in options.include:
        with suppress(OSError):  # `load` reports a folder that is missing
            paths += [os.path.join(folder, n) for n in os.listdir(folder) if n.endswith(".mli")]
    return paths


def current(path: str, texts: Mapping[str, str | bytes]) -> Source:
    if (text := texts.get(path)) is None:
        return read(path)
    return Source(path, text.encode() if isinstance(text, str) else text)


def load(path: str, options: Options, texts: Mapping[str, str | bytes] = {}) -> Input:
    stem = os.path.splitext(path)[0]

    def beside(*suffixes: str) -> list[Source]:
        paths = [stem + suffix for suffix in suffixes]
        return [current(each, texts) for each in paths if each in texts or os.path.isfile(each)]

    for folder in options.include:
        if not os.path.isdir(folder):
            raise file_error(os.fspath(folder), "there is no such folder to take .mli files from")
    program = current(path, texts)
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


def _qualifier_file(name: str) -> str:
    shipped = _built_in(name.removesuffix(".quals") + ".quals")
    return shipped if not os.path.exists(name) and os.path.isfile(shipped) else name


def _built_in(name: str) -> str:
    """A wheel has the folder inside the package, and a checkout has it beside."""
    inside = os.path.join(PACKAGE, "qualifiers")
    parent = PACKAGE if os.path.isdir(inside) else os.path.dirname(PACKAGE)
    return os.path.join(parent, "qualifiers", name)
