"""The state that the top level leaves, kept so that later runs need not repeat the top level.

It is restored in place, since closures point into it. No witness rests on it: each one is confirmed
by a run from the start.
"""

from __future__ import annotations

from collections import deque
from copy import copy
from typing import Any

from liquid.witness.machine import Machine
from liquid.witness.values import (
    Container,
    Frame,
    LiteralText,
    Members,
    Suspension,
    Text,
    Value,
    components,
)

# What the machine remembers of a run so far.
_HISTORY = (
    "allocated wraps writes unpacked output inputs globals handed_over declaring catches undefined"
).split()


class Snapshot:
    def __init__(self, m: Machine, frame: Frame, steps: int) -> None:
        self.steps = steps  # that the top level took
        self.choices = dict(m.choices.made)
        self.frame = list(frame)
        self._history = {name: copy(getattr(m, name)) for name in _HISTORY if getattr(m, name)}
        self._history |= {"undefined": m.undefined}
        self._lists: list[tuple[Any, list[Value]]] = []
        self._tables: list[tuple[dict[Any, Value], dict[Any, Value]]] = []
        self._lazies: list[tuple[Suspension, Suspension]] = []
        pending, seen = [*frame, *m.globals.values()], dict[int, Value]()
        for value in pending:
            if not isinstance(value, int | LiteralText | None) and id(value) not in seen:
                seen[id(value)] = value
                pending += self._save(value)

    @property
    def cost(self) -> int:
        """Of restoring it, in steps."""
        return (len(self._lists) + 2 * len(self._tables) + len(self._lazies)) // 16

    def restore(self, m: Machine) -> None:
        m.choices.made.update(self.choices)
        m.spend(self.steps)
        for name, value in self._history.items():
            setattr(m, name, value.copy() if isinstance(value, list | dict | set) else value)
        for sequence, items in self._lists:
            sequence.clear()
            sequence.extend(items)
        for table, entries in self._tables:
            table.clear()
            table.update(entries)
        for lazy, old in self._lazies:
            lazy.thunk, lazy.value, lazy.thrown = old.thunk, old.value, old.thrown
            lazy.running = False

    def _save(self, value: Value) -> list[Value]:
        """Copies what may change in the value, and returns what it points to."""
        if isinstance(value, Container | Members):
            return [vars(value) if isinstance(value, Container) else value.values]
        if type(value) is dict:
            self._tables.append((value, dict(value)))
            return list(value.values())
        if isinstance(value, list | deque):
            self._lists.append((value, list(value)))
        elif isinstance(value, Suspension):
            self._lazies.append((value, copy(value)))
        return [] if isinstance(value, Text) else list(components(value))
