"""Short stand-ins for long contexts. Z3 takes time for every fact, so a long function would cost
the square of its length, although most claims follow from its first facts and its latest."""

from __future__ import annotations

from liquid.logic.horn import Context

WIDTH = 48  # in steps
SHORTEST = 4 * WIDTH  # a shorter context is used whole


class Windows:
    """A window moves in jumps, so that neighbouring contexts still share their steps."""

    def __init__(self) -> None:
        self._made: dict[tuple[Context, int], Context] = {}
        self._openings: dict[Context, Context] = {}

    def of(self, context: Context) -> Context:
        start = (context.depth // WIDTH - 1) * WIDTH
        steps = []
        while context.depth > start and (context, start) not in self._made and context.parent:
            steps.append(context)
            context = context.parent
        window = self._made.get((context, start)) or self._opening(context)
        for step in reversed(steps):
            window = self._made[step, start] = Context(window, step.binds, step.fact)
            window.original = step.original
        return window

    def _opening(self, context: Context) -> Context:
        """The context's first `WIDTH` steps."""
        found = context
        while found.depth > WIDTH and found.parent:
            found = self._openings.get(found) or found.parent
        self._openings[context] = found
        return found
