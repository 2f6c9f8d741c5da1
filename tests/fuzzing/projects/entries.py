"""What a client may call, by the documented rules for entries and with no help from the checker.

Where those leave a doubt, a value is taken to be no entry, so that no fault is reported wrongly.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from liquid.base.graphs import reachable
from tests.fuzzing.projects.tree import File, Item, Module, Node, Project, Sealing, code


@dataclass(frozen=True, eq=False)
class Placed:
    item: Item
    file: File
    within: tuple[Module, ...]  # outermost first

    @property
    def path(self) -> str:
        """As `--entry` and the report spell it, if it is in no functor."""
        return ".".join([*(module.name for module in self.within), self.item.name])

    @property
    def in_functor(self) -> bool:
        return any(module.functor for module in self.within)

    @property
    def exported(self) -> bool:
        sealed = any(module.sealing is not Sealing.NONE for module in self.within)
        hidden = (sealed or self.file.interface) and not self.item.signature
        return bool(self.item.name) and self.file.checked and not hidden


def placed(project: Project) -> list[Placed]:
    def walk(file: File, nodes: Sequence[Node], within: tuple[Module, ...]) -> Iterator[Placed]:
        for node in nodes:
            if isinstance(node, Item):
                yield Placed(node, file, within)
                continue
            yield from walk(file, node.items, (*within, node))
            yield from (Placed(Item(each), file, within) for each in node.applications.values())

    return [each for file in project.files for each in walk(file, file.items, ())]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def entries(project: Project, items: Sequence[Placed]) -> list[Placed]:
    values = [each for each in items if each.exported]
    if project.entries:
        return [each for each in values if each.path in project.entries]
    if project.library:
        return values
    if project.program:
        return _unused(values, items)
    found = []
    for file in project.files:
        own = [each for each in values if each.file is file]
        found += own if file.interface else _unused(own, [i for i in items if i.file is file])
    return found


def applicable(project: Project, file: File, module: Module) -> str | None:
    """The name by which a client may apply the functor to arguments of its own, if there is one."""
    functor = module.functor
    assert functor
    if project.entries:
        return None
    if functor.again:
        return f"{module.name}_again"
    if file.interface and not functor.listed:
        return None
    users = [each for each in project.files if each is not file and project.program]
    used = functor.by_file or any(module.name in words(code(each.items)) for each in users)
    public = project.library or (file.interface and not project.program)
    return module.name if public or not used else None


def _unused(values: Sequence[Placed], scope: Sequence[Placed]) -> list[Placed]:
    """Those with no user outside their strongly connected component, and all that share a
    signature with one."""
    mentions = {each: words(each.item.code) for each in scope if not each.item.inert}

    def users(value: Placed) -> list[Placed]:
        return [each for each, used in mentions.items() if value.item.name in used]

    above = {each: set(reachable([each], users)) for each in scope}
    unused = [each for each in values if all(each in above[user] for user in above[each])]
    opened = {
        each.within[-1].name
        for each in unused
        if each.within and each.within[-1].sealing is not Sealing.NONE
    }
    return [v for v in values if v in unused or (v.within and v.within[-1].name in opened)]
