"""What a result depends on, and so the key under which the cache has it."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

from liquid.base.diagnostics import InputError
from liquid.base.files import canonical, find_program, read
from liquid.base.graphs import reachable
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.driver import inputs
from liquid.driver.cache import Cache, decode, digest, encode
from liquid.driver.footprint import Footprint, statuses
from liquid.ocaml.layout import Layout, Surroundings
from liquid.options import Options
from liquid.report import FileReport, Location, Outcome
from liquid.specs.library_files import library_modules

if TYPE_CHECKING:
    from liquid.driver.program import Slice

DEEPEST = 3_000  # `pickle` recurses on the C stack
_NOT_IN_A_KEY = ("jobs", "cache", "timeout", "deadline")


class RunMemory:
    """The reports of a whole run, by the text of all that it reads. It needs no parsing.

    What the compiler reads is known only afterwards, so an entry lists that, with its state.
    """

    def __init__(self, paths: Sequence[str], options: Options, texts: Mapping[str, str]) -> None:
        self._run = paths, options, texts
        self._cache = Cache()
        self._key = self._current_key()

    def recall(self) -> list[FileReport] | None:
        entry = self._cache.get(self._key) if self._key else None
        if not isinstance(entry, list):
            return None
        reports, paths, state = entry
        if state and state != self._state(_configuration(), statuses(paths)):
            return None
        found = decode(reports)
        assert isinstance(found, tuple)
        return list(found)

    def keep(self, reports: Sequence[FileReport], footprint: Footprint) -> None:
        """Unless a file has changed meanwhile."""
        found = statuses(footprint.paths)
        if not footprint.is_complete or footprint.has_changed(found):
            return
        if self._key and self._key == self._current_key():
            state = footprint.configuration and self._state(footprint.configuration, found)
            self._cache.put(self._key, [encode(reports), sorted(footprint.paths), state])

    def _state(self, configuration: str, found: Mapping[str, os.stat_result]) -> str:
        stamps = [(p, e.st_ino, e.st_size, e.st_mtime_ns, e.st_ctime_ns) for p, e in found.items()]
        _, _, texts = self._run
        return digest([configuration, os.getcwd(), repr(stamps), repr(sorted(texts.items()))])

    def _current_key(self) -> str | None:
        paths, options, texts = self._run
        named = [*[path for path in paths if path not in texts], *options.qualifiers]
        if any(os.path.exists(path) and not os.path.isfile(path) for path in named):
            return None  # a pipe can be read only once
        with suppress(InputError, OSError):
            return digest(self._read())
        return None

    def _read(self) -> Iterator[str]:
        paths, options, texts = self._run
        yield _settings(options)
        yield repr([ocamlc := find_program("ocamlc"), ocamlc and os.stat(ocamlc).st_mtime_ns])
        for path in paths:
            given = inputs.load(path, options, texts)
            sources = [given.program, given.interface, given.annotations, *given.qualifiers]
            yield os.path.realpath(os.path.dirname(path))
            yield from (part for each in sources if each for part in (each.path, each.text))
        layout, seen = Layout(), dict[int, int]()
        yield repr([os.environ.get("DUNE_BUILD_DIR"), *map(layout.is_built, paths)])
        surroundings = cache(layout.around)
        for path in reachable(paths, lambda each: _lone_interfaces(surroundings(each))):
            around = surroundings(path)
            yield repr([around.built_by_dune, around.opened, around.doubts, around.foreign_syntax])
            yield repr([around.owners, around.in_the_library])
            if id(around.modules) not in seen:  # as they are for the other files of its stanza
                yield from _neighbours(around, texts)
            yield str(seen.setdefault(id(around.modules), len(seen)))
        for folder in options.include:
            yield repr(layout.modules_in(folder))
            yield repr([(each, os.stat(each).st_mtime_ns) for each in _files(folder, ".cmi")])
            for path in _files(folder, ".mli"):
                yield from (path, read(path).text)


def _configuration() -> str:
    """The `ocamlc` on the path may be a script, which starts another compiler today."""
    from liquid.ocaml.compiler import Compiler
    from liquid.ocaml.trees import CompilerError

    with suppress(CompilerError):
        return Compiler(find_program("ocamlc") or "").configuration
    return ""


def _lone_interfaces(around: Surroundings) -> list[str]:
    """Each is read in its own surroundings."""
    return [e.interface for e in around.modules.values() if e.interface and not e.implementation]


def _neighbours(around: Surroundings, texts: Mapping[str, str]) -> Iterator[str]:
    """A file that is not checked may still hide a module, describe one, or call what is checked."""
    yield repr([around.modules, around.generated])
    library = library_modules()
    edited = {canonical(path): text for path, text in texts.items()}
    for name, provider in around.modules.items():
        if name in library or not provider.implementation:
            stem = os.path.splitext(provider.implementation or "")[0]
            side = [
                stem + each for each in inputs.SIDE_FILES if stem and os.path.isfile(stem + each)
            ]
            for path in filter(None, [provider.implementation or provider.interface, *side]):
                yield path
                yield edited[path] if path in edited else read(path).text


def _files(folder: str, *suffixes: str) -> list[str]:
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(suffixes)]
    return sorted(filter(os.path.isfile, paths))


class SliceMemory:
    """The outcome of one slice, by its trees. Places are stored as indices into those, so that
    the slice may move about in its file."""

    def __init__(self, slice: Slice, described: bool, surroundings: Callable[[], bytes]) -> None:
        self._surroundings = surroundings
        self._cache = Cache()
        self._spans: list[Span] = []
        self._key = slice_key(slice, self._spans, described)

    def recall(self) -> Outcome | None:
        entry = self._cache.get(self._key) if self._key else None
        if not isinstance(entry, list):
            return None
        outcome = decode(entry[0], lambda index: Location.of(self._spans[index]))
        assert isinstance(outcome, Outcome)
        return outcome if entry[1] == self._circumstances(outcome) else None

    def keep(self, outcome: Outcome) -> None:
        if self._key and not outcome.timed_out and None not in vars(outcome.description).values():
            with suppress(KeyError):  # a place that is not in its trees
                places = self._places
                stored = encode(outcome, lambda at: places[at.path, at.line, at.column, at.length])
                self._cache.put(self._key, [stored, self._circumstances(outcome)])

    @cached_property
    def _places(self) -> dict[tuple[str, int, int, int], int]:
        return {
            (span.source.path, *span.source.position(span.start), span.end - span.start): index
            for index, span in enumerate(self._spans)
        }

    def _circumstances(self, outcome: Outcome) -> str:
        """A digest of what else the outcome depends on: the rest of the program if a run failed,
        and the slice's position if a message or a certificate names lines."""
        parts = []
        if outcome.saw_failure:
            parts.append(self._surroundings())
        if outcome.certificate or any(re.search(r"line \d", c.message) for c in outcome.checks):
            parts.append(repr(list(self._places)).encode())
        return digest(parts)


def key_of(trees: object) -> bytes:
    """Trees that are too deep for a key get one that matches nothing."""
    return digest([_fingerprint(trees, []) or os.urandom(8)]).encode()


def slice_key(slice: Slice, spans: list[Span], described: bool = False) -> str | None:
    """The slice's cache key. It leaves out the places in the trees, which go into `spans`."""
    options = slice.options if described else replaced(slice.options, types=False, hovers=False)
    tree = _fingerprint(_dependencies(slice, options.hovers), spans)
    return digest([_settings(options), tree]) if tree else None


def _dependencies(slice: Slice, hovers: bool) -> object:
    """All that a slice's outcome depends on, but for the options."""
    from liquid.core.walk import everything
    from liquid.driver.allowance import allowance
    from liquid.typed.types import Con, all_within

    core, files = slice.core, slice.files()
    layout = [
        (
            u.name,
            u.client_name,
            [*slice.exported[u]],
            u.typed.covered,
            f.entries,
            f.others,
            [*map(files.index, f.needs)],
        )
        for u, f in zip(slice.units, files, strict=True)
    ]
    trees: list[object] = [
        [(d.statements, d.enclosing_functors, d in file.resumed) for d in file.definitions]
        for file in files
    ]
    marks = [
        (core.orders.get(node), node in core.generative, core.upheld.get(node))
        for node in (everything(core) if core.orders or core.generative or core.upheld else ())
    ]
    if hovers:  # they are of the text, some of which leaves no trace in core
        trees.append([slice.program.items[each] for each in core.definitions])
    declared = core.measures.declared, [*core.invariants.values()], slice.program.qualifiers
    doubted = [decl in core.cast_types for decl in core.invariants]
    exported = [each.type for file in files for each in (*file.entries, *file.others)]
    named = [each.decl for each in all_within(exported, reveal=False) if isinstance(each, Con)]
    named = [decl for decl in named if decl.crossings]
    sealed = [[each in slice.program.sealed.get(decl, ()) for each in exported] for decl in named]
    scale = allowance(slice, False), [*slice.closed] if slice.is_large else None
    return trees, layout, marks, declared, doubted, sealed, core.sharing, scale


def _settings(options: Options) -> str:
    chosen = {name: value for name, value in vars(options).items() if name not in _NOT_IN_A_KEY}
    return repr(chosen)


def _fingerprint(trees: object, spans: list[Span]) -> bytes | None:
    """The same bytes only for the same trees, wherever they stand. They are never unpickled."""
    import pickle

    def without_position(span: Span) -> tuple[type, tuple[object, ...]]:
        spans.append(span)
        text = span.source.text[span.start : min(span.end, span.start + 200)]
        return slice, (text, span.end - span.start, span.source.generated)

    written = io.BytesIO()
    pickler = pickle.Pickler(written)
    pickler.dispatch_table = {Span: without_position}
    limit = sys.getrecursionlimit()
    try:
        sys.setrecursionlimit(DEEPEST)
        pickler.dump(trees)
    except RecursionError:
        return None
    finally:
        sys.setrecursionlimit(limit)
    return written.getvalue()
