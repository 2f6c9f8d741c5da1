"""Cutting a project down while it still shows its fault."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tests.fuzzing.faults import Fault
from tests.fuzzing.projects.judge import judge
from tests.fuzzing.projects.tree import Module, Node, Project


def minimise(fault: Fault) -> Fault:
    """The entries are worked out anew for each smaller project, and OCaml must accept it."""
    tried = 0  # those before this one were tried on a larger project
    while True:
        for index, project in list(enumerate(_smaller(fault.case)))[tried:]:
            if same := [each for each in judge([project], Counter()) if each.kind == fault.kind]:
                fault, tried = same[0], index
                break
        else:
            return fault


def _smaller(project: Project) -> Iterator[Project]:
    """Later parts first, since they may need the earlier ones."""
    if project.options:
        yield Project(project.files, project.theme, project.slipped)
    files = project.files
    for index, file in reversed(list(enumerate(files))):
        before, after = files[:index], files[index + 1 :]
        if any(each.checked for each in before + after):
            yield replace(project, files=before + after)
        for items in _fewer(file.items):
            yield replace(project, files=(*before, replace(file, items=items), *after))


def _fewer(nodes: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
    for index, node in reversed(list(enumerate(nodes))):
        before, after = nodes[:index], nodes[index + 1 :]
        yield before + after
        if isinstance(node, Module):
            yield from ((*before, replace(node, items=i), *after) for i in _fewer(node.items))
