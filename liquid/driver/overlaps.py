"""Which slices cannot say their types alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from liquid.base.graphs import components
from liquid.driver.program import Pipeline
from liquid.typed.types import WEAK, free_variables


def overlapping(parts: Sequence[Pipeline]) -> list[list[Pipeline]]:
    """The groups of those that have to be typed together. A copy knows only its callers in one."""
    links: dict[Hashable, list[Hashable]] = defaultdict(list)
    for part in parts:
        for shared in _shared(part):
            links[part].append(shared)
            links[shared].append(part)
    found = components(list(links), links.__getitem__)
    groups = [[each for each in group if isinstance(each, Pipeline)] for group in found]
    return [group for group in groups if len(group) > 1 or group[0].copies]


def _shared(part: Pipeline) -> Iterator[Hashable]:
    """A copy has the text of its original, and so has each application of a functor."""
    for each in part.core.definitions:
        yield (each.span.source, each.span.start, each.span.end) if each.span else each
    types = [binder.type for own in part.exported.values() for binder in own.values()]
    if any(variable.level == WEAK for type in types for variable in free_variables(type)):
        yield WEAK  # they are numbered through the file
