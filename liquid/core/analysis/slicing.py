"""Cutting a program into slices that exchange no values, so that each can be checked alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from liquid.base.graphs import components, reachable
from liquid.base.record import Record, replaced
from liquid.core import tree as core
from liquid.core.analysis.mentions import Mention, mentions
from liquid.core.reflection import measures_of
from liquid.core.signatures import arrows, is_array
from liquid.core.walk import nodes_of
from liquid.typed.tree import Binder, Invariant

# In characters of source. A program below the first is not worth cutting, and a slice above the
# second is cut further, by giving each part a copy of the small functions that it uses.
SMALL_PROGRAM, LARGE_SLICE, SMALL_FUNCTION = 4_000, 8_000, 1_200


class Slice(Record):
    definitions: Sequence[core.Definition]  # in order, with all that they use
    copies: Collection[core.Definition]  # those that are here only for their callers here


class Slicer:
    """`ties` gives what else a value has in common with others, such as an abstract type.
    `everywhere` are the names in qualifiers, which any definition's proof may need."""

    def __init__(
        self,
        program: core.Program,
        entries: Collection[Binder],
        ties: Mapping[Binder, Collection[Hashable]],
        everywhere: Collection[str],
    ) -> None:
        self._program = program
        self._ties = ties
        self._order = {each: index for index, each in enumerate(program.definitions)}
        self._home = {b: each for each in program.definitions for b in each.binders}
        self._entries = {home for binder, home in self._home.items() if binder in entries}
        self._everywhere = everywhere

    def slices(self) -> list[Slice]:
        every = self._program.definitions
        values = [binder.name for binder in self._home if not arrows(binder.type)]
        if _size(every) < SMALL_PROGRAM or any(name in self._everywhere for name in values):
            return [Slice(every, ())]
        found: list[Slice] = []
        for group in self._connected(every):
            found += self._cut(group) if _size(group) > LARGE_SLICE else [Slice(group, ())]
        return sorted(found, key=lambda each: self._order[each.definitions[-1]])

    @cached_property
    def running(self) -> list[core.Definition]:
        """Those that a run of the top level may evaluate."""
        return self.closure([each for each in self._order if not is_passive(each)])

    def closure(self, roots: Iterable[core.Definition]) -> list[core.Definition]:
        return sorted(reachable(roots, self._uses.__getitem__), key=self._order.__getitem__)

    def program(self, definitions: Sequence[core.Definition]) -> core.Program:
        """The program of just these definitions. Its other tables keep their unused entries."""
        whole = self._program
        bearing = {one for each in definitions for one in self._mentions[each]}
        nodes = [n for each in definitions if whole.upheld for n in nodes_of(*each.statements)]
        return replaced(
            whole,
            definitions=tuple(definitions),
            measures=measures_of([m for m in whole.measures.declared if m in bearing], definitions),
            invariants={decl: each for decl, each in whole.invariants.items() if each in bearing},
            upheld={node: whole.upheld[node] for node in nodes if node in whole.upheld},
        )

    @cached_property
    def _mentions(self) -> dict[core.Definition, list[Mention]]:
        return mentions(self._program, self._everywhere)

    @cached_property
    def _uses(self) -> dict[core.Definition, list[core.Definition]]:
        """A `val` uses the values and the measures that it mentions."""
        found = {}
        for each in self._order:
            values = [binder for used in each.uses.values() for binder in used]
            values += [binder for val in each.vals for binder in val.free.values()]
            homes = [self._home[binder] for binder in values if binder in self._home]
            homes += [one for one in self._mentions[each] if isinstance(one, core.Definition)]
            found[each] = list(dict.fromkeys(homes))
        return found

    def _shared(self, definition: core.Definition) -> list[Hashable]:
        """What links it to definitions that it does not use: its ties, invariants, and library
        arrays, since what the top level learns of `Sys.argv` holds for all that comes after."""
        ties = [tie for binder in definition.binders for tie in self._ties.get(binder, ())]
        ties += [each for each in self._mentions[definition] if isinstance(each, Invariant)]
        return [*ties, *[each for each in definition.externals if is_array(each.type)]]

    def _connected(self, members: Sequence[core.Definition]) -> list[list[core.Definition]]:
        links: dict[Hashable, list[Hashable]] = {each: [] for each in members}
        for each in members:
            used = [other for other in self._uses[each] if other in links]
            for other in (*used, *self._shared(each)):
                links[each].append(other)
                links.setdefault(other, []).append(each)
        groups = components(list(links), links.__getitem__)
        kept = [[each for each in group if isinstance(each, core.Definition)] for group in groups]
        return [sorted(group, key=self._order.__getitem__) for group in kept]

    def _cut(self, group: Sequence[core.Definition]) -> list[Slice]:
        """Cuts a large group by copying its small functions, which have no state to share."""
        weights: dict[core.Definition, int] = {}
        copies = Counter([each.span for each in self._order])  # a functor's have the same span
        for each in group:
            callees = [used for used in self._uses[each] if used is not each]
            weight = each.size + sum(weights.get(used, SMALL_FUNCTION) for used in callees)
            alone = copies[each.span] == 1 and not each.vals and not self._shared(each)
            if is_passive(each) and alone and weight < SMALL_FUNCTION:
                weights[each] = weight
        used = {other for each in group for other in self._uses[each] if other is not each}
        roots = [[each] for each in weights if each not in used or each in self._entries]
        parts = [*self._connected([each for each in group if each not in weights]), *roots]
        wholes = [self.closure(part) for part in parts]
        return [Slice(w, set(w).difference(part)) for w, part in zip(wholes, parts, strict=True)]


def is_passive(definition: core.Definition) -> bool:
    """Whether it only names functions and constants."""
    values = [value for _, value in core.bindings(*definition.statements)]
    return all(isinstance(value, core.Lambda | core.Constant) for value in values)


def _size(definitions: Iterable[core.Definition]) -> int:
    return sum(each.size for each in definitions)
