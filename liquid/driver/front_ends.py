"""Choosing the front end for each file of a run, and loading the files through it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from liquid.base.collector import long_lived
from liquid.base.diagnostics import Diagnostic, InternalFault
from liquid.base.files import canonical, file_error, find_program
from liquid.driver.footprint import Footprint
from liquid.driver.units import Unit, deep_recursion
from liquid.driver.workspace import Project
from liquid.ocaml.dune.context import ADVICE, workspace_of
from liquid.ocaml.layout import Layout
from liquid.ocaml.trees import Compiled, CompilerError, Rejection, Tree
from liquid.options import FrontEnd, Options

if TYPE_CHECKING:
    from liquid.driver.compilation import Compilation

Answer = TypeVar("Answer")

_BUILT_IN = "so the built-in front end is used"


@long_lived()
def load(
    paths: Sequence[str],
    options: Options,
    texts: Mapping[str, str | bytes] = {},
    resilient: bool = False,
    library_first: bool = False,
    footprint: Footprint | None = None,
) -> Project:
    """The arguments are those of `Project`. In a built dune project, it has further files. The
    `footprint` gets what is read for the compiler's front end."""
    project = partial(Project, paths, options, texts, resilient, library_first)
    if options.front_end == FrontEnd.BUILTIN:
        return project()
    layout, ocamlc = Layout(), find_program("ocamlc")
    built = [path for path in paths if layout.is_built(path)]
    is_forced = options.front_end == FrontEnd.OCAML
    if ocamlc:
        footprint = footprint or Footprint()

        def start() -> Compilation:
            from liquid.driver.compilation import Compilation  # most runs never need its modules

            compilation = Compilation(
                ocamlc, paths, options, texts, layout, library_first, footprint
            )
            return stack.enter_context(compilation)

        with deep_recursion(paths[0] if paths else ""), ExitStack() as stack:
            compiler = _Compiler(start)
            compiled = compiler.trees_ahead(built, paths if is_forced else ())
            chosen = project(compiled, None if is_forced else compiler)
            compiler.report_to(chosen)
        if compiler.failure:
            footprint.is_complete = False
            affected = built or [e.path for e in chosen.units if e.needs_the_compiler] or paths
            _with_warning(chosen, affected, f"{compiler.failure}, {_BUILT_IN}")
    else:
        affected = built or (paths if is_forced else ())
        chosen = _with_warning(project(), affected, f"there is no `ocamlc`, {_BUILT_IN}")
    unbuilt = [
        unit.path
        for unit in chosen.units
        if not (unit.compiled or unit.error)
        and unit.typed.unsupported
        and _awaits_dune(unit, layout)
    ]
    return _with_warning(chosen, unbuilt, f"dune has not built this file, {_BUILT_IN}; {ADVICE}")


def _awaits_dune(unit: Unit, layout: Layout) -> bool:
    in_a_project = layout.owners(canonical(unit.path)) and workspace_of(unit.folder)
    return bool(in_a_project) and not layout.is_built(unit.path)


class _Compiler:
    """It is started when it is first needed. After a `failure` it gives no more trees."""

    def __init__(self, start: Callable[[], Compilation]) -> None:
        self._start = start
        self.failure: CompilerError | None = None
        self._faults: dict[Unit, Diagnostic] = {}  # of the built-in front end
        self._tried: Mapping[str, Compiled] = {}

    @cached_property
    def _compilation(self) -> Compilation:
        return self._start()

    def _ask(self, question: Callable[[Compilation], Answer]) -> Answer | None:
        try:
            return None if self.failure else question(self._compilation)
        except CompilerError as error:  # raised in a file, it would count as a fault there
            self.failure = error
            return None

    def trees_ahead(self, built: Sequence[str], loose: Sequence[str]) -> Mapping[str, Compiled]:
        """Those of the files that the built-in front end is not to try first."""

        def both(compilation: Compilation) -> dict[str, Compiled]:
            return compilation.from_dune(built) | compilation.of_loose_files(loose)

        return (self._ask(both) if built or loose else None) or {}

    def accepted(self, path: str) -> Collection[str]:
        return self._ask(lambda compilation: compilation.type_program(path)) or ()

    def trees(self, lacking: Sequence[Unit]) -> Mapping[str, Compiled]:
        self._faults = {each: each.error for each in lacking if each.error and each.error.internal}
        paths = [each.path for each in lacking]
        self._tried = self._ask(lambda compilation: compilation.of_loose_files(paths)) or {}
        return {path: each for path, each in self._tried.items() if isinstance(each.tree, Tree)}

    def report_to(self, project: Project) -> None:
        # An internal fault stays one even if the compiler's tree avoids it, or nobody would know.
        for unit, fault in self._faults.items():
            if not unit.error:
                message = f"{fault.message}; meanwhile, try `--front-end ocaml`"
                project.reject(project.group(unit), InternalFault(message, unit.path))
        for unit in [each for each in project.units if each.path in self._tried and not each.error]:
            if isinstance(why := self._tried[unit.path].tree, Rejection) and why.is_a_mistake:
                unit.warnings.append(_rejected(unit, why))


def _rejected(unit: Unit, why: Rejection) -> Diagnostic:
    """A mistake in code that the built-in front end skips is the reason why it is skipped."""
    from liquid.driver.reading import error_of

    error = error_of(unit.given, why).diagnostic
    message = f"the built-in front end is used, since OCaml rejects this: {error.message}"
    return Diagnostic(message, error.span)


def _with_warning(project: Project, paths: Collection[str], message: str) -> Project:
    """Says it once, at the first of the files."""
    for unit in [each for each in project.units if each.path in paths][:1]:
        unit.warnings.append(file_error(unit.path, message).diagnostic)
    return project
