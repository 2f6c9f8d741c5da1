"""Constraint generation that is put off until a goal needs it."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator

from liquid.logic.horn import Clause, KVar, System


class Task:
    """Work that adds clauses, or further tasks. It is done at most once."""

    __slots__ = ("_work", "_cursor", "_origin")

    def __init__(self, system: System, work: Callable[[], object]) -> None:
        self._work: Callable[[], object] | None = work
        self._cursor, self._origin = system.cursor, system.cursor.origin

    def __call__(self) -> None:
        if work := self._work:
            self._work = None
            with self._cursor.back_at(self._origin):
                work()


class Agenda:
    """For each κ, the tasks that may give it clauses, themselves or by the tasks that they add.

    A solution holds only if it satisfies all of a κ's clauses, so each task must be listed under
    every older κ that it can write.
    """

    def __init__(self, system: System) -> None:
        self.system = system
        self._waiting: dict[KVar, deque[Task]] = defaultdict(deque)
        self._clauses: dict[KVar, list[Clause]] = defaultdict(list)
        self._sorted = 0  # how many of the system's clauses are in `_clauses`
        self._complete: set[KVar] = set()

    def defer(self, written: Iterable[KVar], *tasks: Task) -> None:
        for kvar in written:
            assert kvar not in self._complete
            self._waiting[kvar] += tasks

    def clauses(self, kvar: KVar) -> Iterator[Clause]:
        """All of its clauses. A task is done only when those so far are used up."""
        found, waiting, given = self._clauses[kvar], self._waiting[kvar], 0
        while True:
            self._sort()
            if given < len(found):
                given += 1
                yield found[given - 1]
            elif waiting:
                waiting.popleft()()
            else:
                self._complete.add(kvar)
                return

    def _sort(self) -> None:
        clauses = self.system.clauses
        for index in range(self._sorted, len(clauses)):
            head = clauses[index].head.kvar
            assert head not in self._complete, "a task wrote a κ that it was not listed under"
            self._clauses[head].append(clauses[index])
        self._sorted = len(clauses)
