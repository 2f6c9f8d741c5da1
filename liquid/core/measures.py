"""The measures of a program: those that it declares, and its functions that can serve as one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from liquid.base.record import Record
from liquid.typed.tree import Binder, Measure
from liquid.typed.types import Con, TypeDecl


class Reflected(Record):
    """The measures that are derived from the program's functions."""

    arguments: dict[Measure, Con]  # each measure, and the type of what it applies to
    spellings: dict[tuple[TypeDecl, str], Measure]
    obstacles: dict[str, str]
    functions: dict[Binder, Measure]


class Measures:
    """No two measures of one type have the same name, and a declared one hides a derived one."""

    def __init__(self, declared: Sequence[Measure], reflect: Callable[[], Reflected]) -> None:
        self.declared = declared
        self._declared = {(each.decl, each.name): each for each in declared}
        self._reflected = cache(reflect)

    @cached_property
    def all(self) -> list[Measure]:
        return [*self._declared.values(), *self._reflected().arguments]

    def named(self, name: str, decl: TypeDecl) -> Measure | None:
        """What a formula means by the name, of a value of that type. None leaves it a built-in."""
        if name == "List.length" or not decl.constructors:
            return None
        return self._declared.get((decl, name)) or self._reflected().spellings.get((decl, name))

    def argument(self, measure: Measure) -> Con:
        """A derived measure may apply only to an instance of its type, as `sum` to `int list`."""
        generic = Con(measure.decl, measure.decl.params)
        return generic if measure in self.declared else self._reflected().arguments[measure]

    def of_function(self, function: Binder) -> Measure | None:
        return self._reflected().functions.get(function)

    def obstacle(self, name: str) -> str:
        """Why the function of that name is not a measure, as in "it reads mutable data"."""
        return self._reflected().obstacles.get(name, "")
