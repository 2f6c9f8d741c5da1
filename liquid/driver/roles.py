"""Which files offer clients all that they export, and which make up a program with no others."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from liquid.base.files import canonical
from liquid.driver.resolution import Home
from liquid.driver.units import Unit
from liquid.ocaml.dune.components import Component
from liquid.options import Options


def assign_roles(homes: Mapping[Unit, Home], options: Options) -> None:
    """Sets `public` and `whole` by the first that decides: the flags, the file's
    stanza, or its `.mli`. A file that gets neither has its own unused values as entries."""
    checked = {canonical(unit.path) for unit in homes}
    is_complete = cache(lambda component: checked.issuperset(component.files))
    for unit, home in homes.items():
        built = unit.compiled and unit.compiled.component
        owners = [built] if built else home.around.owners
        sole: Component | None = owners[0] if len(owners) == 1 else None
        if sole:
            unit.client_name = sole.client_name(unit.name)
        if options.library:
            unit.public = True
        elif options.program:
            unit.whole = options
        elif sole and (built or is_complete(sole)):
            unit.public, unit.whole = sole.is_public(unit.name), sole
        elif not unit.error:  # any other file of its library may pass its values on
            unit.public = unit.interface is not None or any(each.is_library for each in owners)
