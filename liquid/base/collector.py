"""How often Python looks for garbage during a check."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Nearly all that is allocated for a slice lives until the slice is decided, and none of it longer.
ALLOCATIONS, YOUNG_COLLECTIONS = 700_000, 3


@contextmanager
def rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(ALLOCATIONS, YOUNG_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def long_lived() -> Iterator[None]:
    """For a block that makes the trees of a whole program. If those are large, the collector is
    kept from searching them until `release` is called."""
    was_enabled, before = gc.isenabled(), gc.get_count()[0]
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] - before > ALLOCATIONS // 4:
            gc.freeze()
        if was_enabled:
            gc.enable()


def release() -> None:
    """Collects all garbage, that of `long_lived` blocks too."""
    gc.unfreeze()
    gc.collect()


def unreleased() -> int:
    """How many objects the collector is kept from."""
    return gc.get_freeze_count()


def has_garbage() -> bool:
    """Whether enough has been allocated to be worth a collection in an idle moment."""
    return gc.get_count()[0] + unreleased() > ALLOCATIONS // 10
