"""The passes, from the text of a program to its constraints and their solver."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from liquid.core.entries import unused_values
from liquid.core.normalize import normalize
from liquid.diagnostics import Diagnostic
from liquid.inputs import Input, file_error
from liquid.logic.horn import Unknown
from liquid.logic.qualifiers import Generaliser, Qualifier
from liquid.ml.program import infer_program
from liquid.ml.typed import Binder
from liquid.options import Options
from liquid.refine.generate import Entry, generate
from liquid.refine.qualifiers import UnknownName, compile_qualifier, names_in
from liquid.solve.solver import Solver
from liquid.source import Span
from liquid.syntax.annotations import parse_annotations, parse_qualifiers
from liquid.syntax.formulas import QualifierDecl
from liquid.syntax.parser import parse_interface, parse_program

MOST_FRAMES = 30_000
MOST_CONSTANTS = 32  # that `^` stands for


@contextmanager
def deep_recursion(path: str) -> Iterator[None]:
    """The passes recurse as deep as the program is nested."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, MOST_FRAMES))
    try:
        yield
    except RecursionError:
        raise file_error(path, "this program is nested too deeply to be checked") from None
    finally:
        sys.setrecursionlimit(limit)


class Pipeline:
    """Parses, infers, normalizes and generates when it is made."""

    def __init__(self, given: Input, options: Options) -> None:
        self.options = options
        self.seconds: dict[str, float] = {}
        self.warnings: list[Diagnostic] = []
        with self.phase("parse"):
            self.file = parse_program(given.program)
            side = given.annotations
            self.side = parse_annotations(Span(side, 0, len(side.text))) if side else ()
            interface = parse_interface(given.interface) if given.interface else None
            self.declared = [each for file in given.qualifiers for each in parse_qualifiers(file)]
            annotations = (*self.file.annotations, *self.side)
            self.declared += [each for each in annotations if isinstance(each, QualifierDecl)]
            defaults = parse_qualifiers(given.defaults) if given.defaults else ()
        with self.phase("infer"):
            self.typed = infer_program(self.file, self.side, interface)
        with self.phase("normalize"):
            self.core = normalize(self.typed)
            self.entries = self._entries(given)
        with self.phase("generate"):
            types = self.typed.exported_types
            self.constraints = generate(
                self.core,
                [Entry(binder, types[name]) for name, binder in self.entries.items()],
                options.ideal,
                list(self.typed.exported.values()) if options.types else (),
                {name for each in self.declared for name in names_in(each.body)},
            )
            self.defaults = [each for group in self._compile(defaults).values() for each in group]
            self.supplied = self._compile(self.declared)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds[name] = time.process_time() - start

    def solver(self, keep: Callable[[Unknown], bool] = lambda _: False) -> Solver:
        system = self.constraints.system
        supplied = [each for group in self.supplied.values() for each in group]
        # What a `val` says is a qualifier too, so that inference can arrive at it.
        generaliser = Generaliser(system.variables)
        supplied += [q for fact in self.constraints.declared for q in generaliser.qualifiers(fact)]
        return Solver(system, self.defaults, supplied, self.options.discover, keep)

    def _entries(self, given: Input) -> dict[str, Binder]:
        exported = self.typed.exported
        for name in self.options.entries:
            if name not in exported:
                raise file_error(
                    given.program.path, f"there is no top-level value `{name}` to be an entry"
                )
        if self.options.library:
            return exported
        if self.options.entries:
            return {name: exported[name] for name in self.options.entries}
        return exported if given.interface else unused_values(self.core, exported)

    def _compile(self, decls: Sequence[QualifierDecl]) -> dict[QualifierDecl, list[Qualifier]]:
        regions = self.constraints.regions
        constants = sorted({each for region in regions for each in region.constants} | {0}, key=abs)
        variables = self.constraints.system.variables
        compiled = {}
        for decl in decls:
            try:
                compiled[decl] = compile_qualifier(decl, constants[:MOST_CONSTANTS], variables)
            except UnknownName as unknown:
                problem = unknown.diagnostic
                message = f"{problem.message}, so this qualifier is not used"
                self.warnings.append(Diagnostic(message, problem.span))
        return compiled
