"""Which values the outside world may use in any way, when the user does not say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.analysis.usage import Usage
from liquid.typed import tree as typed
from liquid.typed.tree import Binder


class Unused:
    """The exported values of some files that nothing in those files uses."""

    def __init__(
        self,
        program: core.Program,
        definitions: Sequence[core.Definition],
        files: Sequence[typed.Program],
    ) -> None:
        self._usage = Usage(program, definitions)
        self._exported = {b for f in files for n, b in f.exported.items() if not f.used.get(n)}
        self.values = self._usage.unused(self._exported)

    def in_doubt(self, entries: Collection[Binder]) -> set[core.Lambda]:
        """The functions that may keep a value from being an entry, though no run calls them.

        One that only fails is left out: that no run calls it is the very thing to be proved.
        """
        stages = [s for value in self._exported - {*entries} for s in self._usage.stages(value)]
        return {each for stage in stages for each in stage if not _only_fails(each.body)}

    def uncalled(self, entries: Collection[Binder], idle: Collection[core.Lambda]) -> set[Binder]:
        """Further values that count as unused, since no run from the entries calls `idle`."""
        return self._usage.uncalled(self._exported - {*entries}, idle)


def _only_fails(body: core.Expr) -> bool:
    return _only_fails(body.result) if isinstance(body, core.Block) else isinstance(body, core.Fail)


def with_their_signatures(file: typed.Program, values: Collection[Binder]) -> dict[str, Binder]:
    """A client who has one value of a signature has the others, which may make its arguments."""
    signatures = defaultdict(list)
    for names in file.signatures:
        for name in names:
            signatures[name].append(names)
    roots: list[str | frozenset[str]] = [n for n, each in file.exported.items() if each in values]
    roots += [name for name, used in file.used.items() if not used]
    found = set(reachable(roots, lambda each: signatures[each] if isinstance(each, str) else each))
    return {name: binder for name, binder in file.exported.items() if name in found}
