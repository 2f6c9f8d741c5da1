"""Choosing the front end for each file of a run, and loading the files through it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import TYPE_CHECKING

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

_BUILT_IN = "so the built-in front end is used"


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
    layout, footprint = Layout(), footprint or Footprint()
    chosen = _through_either(project, paths, options, texts, layout, library_first, footprint)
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


def _through_either(
    project: Callable[..., Project],
    paths: Sequence[str],
    options: Options,
    texts: Mapping[str, str | bytes],
    layout: Layout,
    library_first: bool,
    footprint: Footprint,
) -> Project:
    built = [path for path in paths if layout.is_built(path)]
    is_forced = options.front_end == FrontEnd.OCAML
    if not (ocamlc := find_program("ocamlc")):
        affected = built or (paths if is_forced else ())
        return _with_warning(project(), affected, f"there is no `ocamlc`, {_BUILT_IN}")
    failures: list[CompilerError] = []

    @cache
    def compilation() -> Compilation:
        from liquid.driver.compilation import Compilation  # most runs never need its modules

        return stack.enter_context(
            Compilation(ocamlc, paths, options, texts, layout, library_first, footprint)
        )

    def take_over(path: str) -> Collection[str]:
        try:
            return () if failures else compilation().type_program(path)
        except CompilerError as error:  # raised here, it would count as a fault in the file
            failures.append(error)
            return ()

    first = None
    try:
        with deep_recursion(paths[0] if paths else ""), ExitStack() as stack:
            compiled = compilation().from_dune(built) if built else {}
            if is_forced:
                return project(compiled | compilation().of_loose_files(paths))
            first = project(compiled, take_over)
            if failures:
                raise failures[0]
            lacking = [each for each in _not_read_whole(first) if each not in compiled]
            tried = compilation().of_loose_files(lacking) if lacking else {}
            more = {path: each for path, each in tried.items() if isinstance(each.tree, Tree)}
            second = _with_faults_of(first, project(compiled | more)) if more else first
            return _with_rejections(second, tried)
    except CompilerError as error:
        footprint.is_complete = False
        fallback = first if first and not first.abandoned else project()
        affected = built or _not_read_whole(fallback) or paths
        return _with_warning(fallback, affected, f"{error}, {_BUILT_IN}")


def _not_read_whole(project: Project) -> list[str]:
    return [unit.path for unit in project.units if unit.error or unit.typed.unsupported]


def _with_faults_of(first: Project, second: Project) -> Project:
    """An internal fault stays one even if the compiler's tree avoids it, or nobody would know."""
    faults = {unit.path: unit.error for unit in first.units if unit.error and unit.error.internal}
    for unit in second.units:
        if (fault := faults.get(unit.path)) and not unit.error:
            message = f"{fault.message}; meanwhile, try `--front-end ocaml`"
            second.reject(second.group(unit), InternalFault(message, unit.path))
    return second


def _with_rejections(project: Project, tried: Mapping[str, Compiled]) -> Project:
    """A mistake in code that the built-in front end skips is the reason why it is skipped."""
    from liquid.driver.reading import error_of

    for unit in [each for each in project.units if each.path in tried and not each.error]:
        if isinstance(why := tried[unit.path].tree, Rejection) and why.is_a_mistake:
            error = error_of(unit.given, why).diagnostic
            message = f"the built-in front end is used, since OCaml rejects this: {error.message}"
            unit.warnings.append(Diagnostic(message, error.span))
    return project


def _with_warning(project: Project, paths: Collection[str], message: str) -> Project:
    """Says it once, at the first of the files."""
    for unit in [each for each in project.units if each.path in paths][:1]:
        unit.warnings.append(file_error(unit.path, message).diagnostic)
    return project
