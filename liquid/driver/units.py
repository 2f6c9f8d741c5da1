"""One checked file, on its way from text to a typed tree."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from liquid.base.diagnostics import Diagnostic
from liquid.base.files import file_error, module_name
from liquid.base.record import replaced
from liquid.base.source import Source, Span
from liquid.driver.inputs import Input
from liquid.ml.program import Project
from liquid.ocaml.folders import TRANSLATED
from liquid.ocaml.trees import Compiled, Rejection, Tree, Unbuilt
from liquid.syntax.annotations import parse_annotations, parse_qualifiers
from liquid.syntax.formulas import QualifierDecl
from liquid.syntax.parser import parse_interface, parse_program
from liquid.syntax.tokens import NEW
from liquid.syntax.tree import File, SignatureItem, Unsupported
from liquid.syntax.unread import unread_in_interface, unread_in_program, unread_in_side_file
from liquid.typed.scope import Module, has_value
from liquid.typed.tree import Binder, Binding, Let, PAny, Program, Unchecked

MAX_FRAMES = 30_000
OTHER_FILES = (-1,)  # the `enclosing_functors` of their unchecked code, which may never be run


@contextmanager
def deep_recursion(path: str) -> Iterator[None]:
    """Raises the recursion limit, since the passes recurse as deep as the program is nested."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, MAX_FRAMES))
    try:
        yield
    except RecursionError:
        raise file_error(path, "this program is nested too deeply to be checked") from None
    finally:
        sys.setrecursionlimit(limit)


class Unit:
    """A file being checked. Once it has an `error`, the later steps' fields may be missing."""

    module: Module
    typed: Program

    def __init__(self, path: str, compiled: Compiled | None = None) -> None:
        self.path = path
        self.start_over(compiled)

    def start_over(self, compiled: Compiled | None) -> None:
        path, self.compiled = self.path, compiled
        self.name = self.client_name = (compiled and compiled.name) or module_name(path)
        self.listed = not compiled or compiled.listed  # it gets a report
        self.generated = compiled.generated if compiled else None
        # Its text is a program that the user wrote, and not a lexer or a grammar.
        self.is_ocaml = not self.generated and not path.endswith(TRANSLATED)
        self.compiler = compiled.compiler if compiled else None
        self.tree = compiled.tree if compiled and isinstance(compiled.tree, Tree) else None
        self.doubts: Sequence[str] = ()  # why its compiled form cannot be trusted
        self.component = compiled and compiled.component
        self.public = False  # all that it exports is an entry
        self.whole: object = None  # the same for all the files of a program that has no other users
        self.folder = os.path.realpath(os.path.dirname(path))
        self.error: Diagnostic | None = None
        self.warnings: list[Diagnostic] = []  # about its text
        self.sources: list[Source] = []  # the program, then the files that go with it
        self.uses: dict[Unit, Span] = {}  # each with its first mention
        self.exposed: dict[str, dict[Binder, None]] = {}  # to unchecked code elsewhere, by cause
        self.seconds = {"parse": 0.0, "infer": 0.0}

    @staticmethod
    def alone(given: Input) -> Unit:
        """A file that uses no other. An error in it is raised."""
        unit = Unit(given.program.path)
        unit.parse(given)
        unit.public = unit.interface is not None
        unit.module, unit.typed = Project().add_file(unit.file, unit.side, unit.interface)
        return unit

    @property
    def needs_the_compiler(self) -> bool:
        """The built-in front end cannot read it whole, and the compiler's may."""
        if self.compiled:
            return False
        return not self.error.too_large if self.error else bool(self.typed.unsupported)

    def parse(self, given: Input) -> None:
        start = time.process_time()
        self.given, side = given, given.annotations
        self.sources = [s for s in (given.program, given.interface, side, *given.qualifiers) if s]
        self.file, self.interface = self._syntax()
        self.side = parse_annotations(Span(side, 0, len(side.text))) if side else ()
        self.qualifiers = [each for file in given.qualifiers for each in parse_qualifiers(file)]
        annotations = (*self.file.annotations, *self.side)
        self.qualifiers += [each for each in annotations if isinstance(each, QualifierDecl)]
        self.warnings = unread_in_program(given.program) if self.is_ocaml else []
        self.warnings += unread_in_interface(given.interface) if given.interface else []
        for each in filter(None, (side, *given.qualifiers)):
            self.warnings += unread_in_side_file(each)
        self.seconds["parse"] = time.process_time() - start

    def _syntax(self) -> tuple[File, tuple[SignatureItem, ...] | None]:
        given = self.given
        if not self.compiled and not self.is_ocaml:
            self.doubts = ["only a dune build of this file can be checked, by OCaml's front end"]
            return _unsupported(given.program, ""), None
        if not self.compiled:
            file = parse_program(given.program)
            return file, parse_interface(given.interface) if given.interface else None
        from liquid.driver.reading import error_of, read_tree

        match tree := self.compiled.tree:
            case Tree():
                self.sources += tree.others
                self.doubts = tree.doubts
                return read_tree(given, tree, self.is_ocaml)
            case Unbuilt(why):
                self.doubts = [why]
            case Rejection(message) if tree.lacks_a_module:
                self.doubts = [f"OCaml cannot compile this file: {message}"]
            case _:
                raise error_of(given, tree)
        return _unsupported(given.program, ""), None

    def add_doubts(self) -> None:
        """They stand in for what is unsupported in a file that has no tree."""
        start, own = Span(self.given.program, 0, 0), self.typed.unsupported if self.tree else ()
        doubts = [Diagnostic(each, start) for each in self.doubts]
        self.typed = replaced(self.typed, unsupported=(*doubts, *own)) if doubts else self.typed

    def give_up(self, what: str) -> None:
        """Treats a text that cannot be parsed as one piece of unsupported code."""
        self.file = _unsupported(self.given.program, what)
        self.side, self.interface, self.qualifiers = (), None, []

    def named(self, names: Iterable[str]) -> dict[str, Binder]:
        """The exported values among the names, each of which may start with this module's."""
        exported = self.typed.exported
        local = [n if n in exported else n.removeprefix(f"{self.name}.") for n in names]
        local = [n if n in exported else _as_class(n) for n in local]
        return {name: exported[name] for name in local if name in exported}

    def shows(self, name: str) -> bool:
        """Whether a report lists this exported value: not if a generator made it for itself."""
        own = name.rpartition(".")[2]
        return not (own.startswith("_") and self.typed.exported[name].span.source.generated)

    def has_value(self, name: str) -> bool:
        """Whether it exports the name, even as an `external`."""
        paths = name, name.removeprefix(f"{self.name}.")
        return bool(self.named([name])) or any(has_value(self.module, each) for each in paths)

    def hand_over(self, client: Unchecked, cause: str) -> None:
        """Ends the top level with unchecked code, which stands for that of another file."""
        if client.uses:
            binders = [each.target for each in client.uses if isinstance(each.target, Binder)]
            self.exposed.setdefault(cause, {}).update(dict.fromkeys(binders))
            old, run = self.typed, Binding(PAny(), client, client.span)
            items = (*old.items, Let(False, (run,), enclosing_functors=OTHER_FILES))
            self.typed = replaced(old, items=items)


def _as_class(name: str) -> str:
    """The value of the class `M.c`."""
    modules, dot, own = name.rpartition(".")
    return modules + dot + NEW + own


def _unsupported(program: Source, what: str) -> File:
    return File((Unsupported(what, Span(program, 0, len(program.text))),), ())
