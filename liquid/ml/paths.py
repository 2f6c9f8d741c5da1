"""What OCaml's paths stand for: `F (X).t` is one type, wherever `F` is applied to `X`."""

from __future__ import annotations

from collections.abc import Hashable

from liquid.ml.types import TypeDecl


class Identity:
    """One module, or one step in making it. A functor's body is inferred again for each
    application, and reaches the same identities whenever the argument has the same."""

    __slots__ = ("_inner", "declared")

    def __init__(self) -> None:
        self._inner: dict[Hashable, Identity] = {}
        self.declared: list[list[TypeDecl]] = []  # by this step, each time that they were new

    def inner(self, step: Hashable) -> Identity:
        """The step is a member's name, a node of the syntax tree or a functor's argument."""
        if step not in self._inner:
            self._inner[step] = Identity()
        return self._inner[step]
