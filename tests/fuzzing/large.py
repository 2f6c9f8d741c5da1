"""Checking a small program as a large one is checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from liquid.driver import program
from liquid.refine import templates


@contextmanager
def as_large() -> Iterator[None]:
    """On cones, with closed types, and with shallow templates for all but the smallest types."""
    with (
        patch.multiple(program, LARGE=0, LARGE_WITH_MEASURES=0, SLICE_WORK=3_000_000),
        patch.object(templates, "LARGEST_SHALLOW", 4),
    ):
        yield
