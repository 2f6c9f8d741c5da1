"""Choosing the front end for each file of a run, and loading the files through it."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from liquid.base.diagnostics import Diagnostic
from liquid.base.files import file_error, find_program
from liquid.driver.units import deep_recursion
from liquid.driver.workspace import Project
from liquid.ocaml.layout import Layout
from liquid.ocaml.trees import Compiled, Rejection, Tree
from liquid.options import FrontEnd, Options


def load(
    paths: Sequence[str],
    options: Options,
    texts: Mapping[str, str | bytes] = {},
    resilient: bool = False,
    library_first: bool = False,
) -> Project:
    """The arguments are those of `Project`. In a built dune project, it has further files."""
    project = partial(Project, paths, options, texts, resilient, library_first)
    if options.front_end == FrontEnd.BUILTIN:
        return project()
    layout = Layout()
    built = [path for path in paths if layout.is_built(path)]
    first = None if built or options.front_end == FrontEnd.OCAML else project()
    if first and not _not_read_whole(first):
        return first
    if not (ocamlc := find_program("ocamlc")):
        return first or _without_compiler(project(), built or paths, "there is no `ocamlc`")

    # Only now are the compiler's modules worth importing.
    from liquid.driver.compilation import Compilation
    from liquid.ocaml.compiler import CompilerError

    try:
        compilation = Compilation(ocamlc, paths, options, texts, layout, library_first)
        with deep_recursion(paths[0]), compilation:
            compiled = compilation.from_dune(built)
            if options.front_end == FrontEnd.OCAML:
                return project(compiled | compilation.of_loose_files(compiled, paths))
            first = first or project(compiled)
            lacking = [each for each in _not_read_whole(first) if each not in compiled]
            tried = compilation.of_loose_files(compiled, lacking) if lacking else {}
            more = {path: each for path, each in tried.items() if isinstance(each.tree, Tree)}
            return _with_rejections(project(compiled | more) if more else first, tried)
    except CompilerError as error:
        fallback = first or project()
        return _without_compiler(fallback, built or _not_read_whole(fallback) or paths, str(error))


def _not_read_whole(project: Project) -> list[str]:
    return [unit.path for unit in project.units if unit.error or unit.typed.unsupported]


def _with_rejections(project: Project, tried: Mapping[str, Compiled]) -> Project:
    """A mistake in code that the built-in front end skips is the reason why it is skipped."""
    from liquid.driver.reading import error_of

    for unit in [each for each in project.units if each.path in tried and not each.error]:
        if isinstance(why := tried[unit.path].tree, Rejection) and why.is_a_mistake:
            error = error_of(unit.given, why).diagnostic
            message = f"the built-in front end is used, since OCaml rejects this: {error.message}"
            unit.warnings.append(Diagnostic(message, error.span))
    return project


def _without_compiler(project: Project, paths: Collection[str], why: str) -> Project:
    """Says so once."""
    for unit in [each for each in project.units if each.path in paths][:1]:
        unit.warnings.append(_warning(unit.path, f"{why}, so the built-in front end is used"))
    return project


def _warning(path: str, message: str) -> Diagnostic:
    return file_error(os.fspath(path), message).diagnostic
