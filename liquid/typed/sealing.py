"""The types that a signature makes abstract."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from liquid.typed.types import Con, Type, TypeDecl


class Sealing:
    """The abstract types of a signature, which equal their implementations only during matching.

    A sealed functor's result is matched late, and so opens the sealing of its signature again.
    """

    def __init__(self) -> None:
        self.implementations: dict[TypeDecl, Type] = {}
        self.has_untyped_items = False  # through which any of its types may cross
        self._earlier: dict[TypeDecl, TypeDecl] = {}
        self._depth = 0

    def add(self, decl: TypeDecl, implementation: Type) -> None:
        self.implementations[decl] = implementation

    def equate(self, decl: TypeDecl, earlier: TypeDecl) -> None:
        """Records that `decl` is the type that an earlier application has sealed."""
        self._earlier[decl] = earlier

    def known_as(self, decl: TypeDecl) -> TypeDecl:
        return self._earlier.get(decl, decl)

    @contextmanager
    def opened(self) -> Iterator[None]:
        self._depth += 1
        for decl, implementation in self.implementations.items():
            decl.manifest, decl.hidden = implementation, None
        try:
            yield
        finally:
            self._depth -= 1
            for decl, implementation in self.implementations.items() if not self._depth else ():
                if earlier := self._earlier.get(decl):
                    decl.manifest = Con(earlier, decl.params)
                else:
                    decl.manifest, decl.hidden = None, implementation
