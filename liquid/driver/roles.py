"""Which files offer clients all that they export, and which make up a program with no others."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from liquid.base.files import canonical
from liquid.driver.resolution import Home
from liquid.driver.units import Unit
from liquid.ocaml.dune.components import Component
from liquid.options import Options


class Roles:
    def __init__(self, homes: Mapping[Unit, Home], options: Options) -> None:
        self._homes, self._options = homes, options
        checked = {canonical(unit.path) for unit in homes}
        self._is_complete = cache(lambda component: checked.issuperset(component.files))

    def assign(self, unit: Unit) -> None:
        """Sets `public` and `whole` of a parsed file by the first that decides: the flags, its
        stanza, or its `.mli`. A file that gets neither has its own unused values as entries."""
        built = unit.compiled and unit.compiled.component
        owners = [built] if built else self._homes[unit].around.owners
        sole: Component | None = owners[0] if len(owners) == 1 else None
        if sole:
            unit.client_name = sole.client_name(unit.name)
        if self._options.library:
            unit.public = True
        elif self._options.program:
            unit.whole = self._options
        elif sole and (built or self._is_complete(sole)):
            unit.public, unit.whole = sole.is_public(unit.name), sole
        else:  # any other file of its library may pass its values on
            unit.public = unit.interface is not None or any(each.is_library for each in owners)
