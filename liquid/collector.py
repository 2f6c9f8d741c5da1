"""How often Python looks for garbage during a check."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Nearly all that is allocated for a slice lives until the slice is decided, and none of it longer.
ALLOCATIONS, YOUNG_COLLECTIONS = 200_000, 10


@contextmanager
def rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(ALLOCATIONS, YOUNG_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
