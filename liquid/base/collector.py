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


def has_garbage() -> bool:
    """Whether enough has been allocated to be worth a collection in an idle moment."""
    return gc.get_count()[0] > ALLOCATIONS // 10
