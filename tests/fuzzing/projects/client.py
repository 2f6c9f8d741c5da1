"""The OCaml text that links a project and calls it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from liquid.report import CheckResult, Witness
from tests.fuzzing import oracle
from tests.fuzzing.projects import entries
from tests.fuzzing.projects.entries import Placed
from tests.fuzzing.projects.tree import File, Module, Project, code, signature

RUNS = 60
LINES = 10_000  # the n-th file's lines are numbered from n times this, for `Match_failure`
SUPPORT = (Path(__file__).with_name("client.ml"),)

_POOL = re.compile(r"\bpool\d\w*")


def actions(project: Project, reported: Mapping[str, Sequence[str]]) -> str:
    """An expression for the list of them. An entry is one by the rules, or by the report."""
    items = entries.placed(project)
    values = [each for each in items if each.exported]
    allowed = entries.entries(project, items)
    allowed += [v for v in values if not v.in_functor and v.path in reported.get(v.file.path, ())]
    barred = {each.item.name for each in items} - {each.item.name for each in allowed}
    modules: dict[str, str] = {}
    found = []
    for value in dict.fromkeys(allowed):
        for opens, copy in _ways(project, value, modules):
            for action in value.item.actions:
                if not barred & entries.words(action):
                    action = _POOL.sub(rf"\g<0>{copy}", action)
                    found.append(f'"{value.item.name}", (fun () -> {opens}{action})')
    if any(barred & entries.words(each) for each in modules.values()):
        return "[]"
    applied = "".join(f"let module {name} = {each} in\n" for name, each in modules.items())
    listed = "[" + ";\n ".join(found) + "]"
    early = set(_POOL.findall(applied))  # the others may hold the types of those applications
    return _declared(early) + applied + _declared(set(_POOL.findall(listed)) - early) + listed


def _declared(pools: set[str]) -> str:
    return "".join(f"let {pool} = ref [] in\n" for pool in sorted(pools))


def _ways(project: Project, value: Placed, modules: dict[str, str]) -> Iterator[tuple[str, str]]:
    """For each copy of the value: what brings it into scope, and a suffix for the copy's pools.
    Adds the client's own applications of functors to `modules`."""
    ways = [([value.file.name], "")]
    for module in value.within:
        ways = [
            ([*path, name], copy + suffix)
            for path, copy in ways
            for name, suffix in _copies(project, value.file, path, module, modules)
        ]
    for path, copy in ways:
        yield "".join(f"let open {name} in " for name in path), copy


def _copies(
    project: Project, file: File, path: list[str], module: Module, modules: dict[str, str]
) -> Iterator[tuple[str, str]]:
    if not module.functor:
        yield module.name, ""
        return

    def suffix(name: str, arguments: str, ascribed: bool) -> str:
        """Applications to one named module share their types, and so their pools."""
        return f"_{name}" if ascribed or arguments == "()" else ""

    for name, arguments in module.applications.items():
        yield name, suffix(name, arguments, file.interface)
    if functor := entries.applicable(project, file, module):
        opens = "".join(f"open {name} " for name in path)
        for index, arguments in enumerate(module.functor.by_client):
            name = f"{module.name}_{index}"
            modules[name] = f"struct {opens}module It = {functor} {arguments} end"
            yield f"{name}.It", suffix(name, arguments, False)


def driven(
    number: int, project: Project, checks: Mapping[str, Mapping[int, CheckResult]], client: str
) -> str:
    """Prints what `oracle.driven` does, and a place with `!` before it if nothing excused it."""
    texts = [oracle.instrument(code(f.items), checks.get(f.path, {})) for f in project.files]
    return (
        f"let () = Client.drive {number} {RUNS} (fun () ->\n"
        "let open Harness.Watched in let open Client.World in\n"
        + "".join(f"let {module} in\n" for module in _modules(project.files, texts))
        + f"{client})"
    )


def replayed(number: int, project: Project, witness: Witness, path: str) -> str:
    """A witness for a lone file follows that file's text."""
    if witness.files:
        linked = {Path(each).name for each in witness.files}
        files = [file for file in project.files if file.path in linked or not file.checked]
        last = ""
    else:
        files = [file for file in project.files if not file.checked]
        (last,) = [code(file.items) for file in project.files if file.path == path]
    text = "\n".join([*_modules(files, [code(file.items) for file in files]), last])
    start = "open Client.World let exit _ = raise Exit let () = Harness.over := false;;\n"
    return oracle.replayed(number, text, start + witness.setup, witness.call)


def _modules(files: Sequence[File], texts: Sequence[str]) -> Iterator[str]:
    for index, (file, text) in enumerate(zip(files, texts, strict=True)):
        sealing = f" : sig\n{signature(file.items)}end" * file.interface
        yield f'module {file.name}{sealing} = struct\n# {index * LINES + 1} "program"\n{text}end'
