"""The modules that a caller passes to functors. Each abstract type in one is `int`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from liquid.syntax.tokens import value_name
from liquid.typed import types
from liquid.typed.tree import Application, External, Members
from liquid.typed.types import Arrow, Con, Product, Type, TypeDecl, TypeVar, expand
from liquid.witness.comparison import compare, relate
from liquid.witness.handles import arrows_of
from liquid.witness.script import Spelling
from liquid.witness.values import Function


class Argument:
    """The argument of one application. `integers` are its abstract types and those around it."""

    def __init__(self, application: Application, outer: Argument | None) -> None:
        self.application = application
        self.chain: list[Argument] = [*(outer.chain if outer else ()), self]
        members = list(_flattened(application.argument or ()))
        self.types = [each for each in members if isinstance(each, TypeDecl)]
        values = [each for each in members if isinstance(each, External)]
        self.values = {(each.name, each.type): each for each in values}
        self.constants = [each for each in values if not arrows_of(each.type)]
        self._rigid: dict[Type, Type] = {}
        self.integers: set[TypeDecl] = {each for each in self.types if not each.manifest}
        self.integers |= outer.integers if outer else set()
        self.can_be_written: bool = (
            application.argument is not None
            and (outer is None or outer.can_be_written)
            and not any(each.declared or each.primitive for each in values)
            and all(map(self._is_simple, self.types))
        )

    def names(self, module: str) -> dict[TypeDecl, str]:
        """How to write the types of the argument and of the result, which is called `module`."""
        start = len(self.application.path)
        result = {decl: module + path[start:] for decl, path in self.application.types.items()}
        return result | dict.fromkeys(self.types, "_")

    def type_of(self, value: External) -> Type:
        """Its type, with an abstract type for each variable: a polymorphic function can only pass
        on the values that it is given."""
        if value.type not in self._rigid:
            fresh: dict[TypeVar, Type] = {v: Con(TypeDecl("_")) for v in value.quantified}
            self._rigid[value.type] = types.substitute(value.type, fresh)
        return self._rigid[value.type]

    def text(self, define: Callable[[External, str], str]) -> str:
        """`define` gives the definition of a value, under a name."""

        def structure(members: Members) -> str:
            items = []
            for name, member in members:
                if isinstance(member, TypeDecl):
                    params = ", ".join([f"'a{n}" for n in range(len(member.params))])
                    body = self._type(member.manifest or Con(member), member)
                    items.append(f"type {f'({params}) ' * bool(params)}{name} = {body}")
                elif isinstance(member, External):
                    items.append(define(member, value_name(name)))
                else:
                    items.append(f"module {name} = {structure(member)}")
            return " ".join(["struct", *items, "end"])

        application = self.application
        return "()" if application.is_generative else f"({structure(application.argument or ())})"

    def _is_simple(self, decl: TypeDecl) -> bool:
        """Whether the declaration is abstract, or abbreviates types that every file can name."""

        def is_nameable(type: Type) -> bool:
            head = expand(type)
            if isinstance(head, Con) and head.decl in self.integers:
                return True
            if isinstance(head, Con) and head.decl not in types.PREDEFINED_TYPES.values():
                return False
            return not isinstance(head, types.Row) and all(map(is_nameable, types.parts(head)))

        if decl.fields or decl.constructors is not None or decl.private or decl.extensible:
            return False
        return not (decl.doubt or decl.opaque) and (not decl.manifest or is_nameable(decl.manifest))

    def _type(self, type: Type, owner: TypeDecl) -> str:
        head = expand(type)
        if isinstance(head, TypeVar):
            return f"'a{owner.params.index(head)}"
        if isinstance(head, Con) and head.decl in self.integers:
            return "int"
        parts = [self._type(each, owner) for each in types.parts(head)]
        if isinstance(head, Arrow):
            label = f"{head.label.removeprefix('~')}:" * bool(head.label)
            param = parts[0].removesuffix(" option") if label.startswith("?") else parts[0]
            return f"({label}{param} -> {parts[1]})"
        if isinstance(head, Product):
            return f"({' * '.join(parts)})"
        assert isinstance(head, Con)
        return f"({', '.join(parts)}) " * bool(parts) + head.decl.name

    def relation(self, type: Type, spelling: Spelling) -> tuple[Function, str] | None:
        """The library's order or equality, if the type is that of one on an abstract type."""
        arrows = arrows_of(type)
        heads = [expand(each) for arrow in arrows for each in (arrow.param, arrow.result)]
        decls = [each.decl for each in heads if isinstance(each, Con)]
        if len(arrows) != 2 or len(decls) != 3 or any(arrow.label for arrow in arrows):
            return None
        if decls[0] is not decls[1] or decls[0] not in self.integers or decls[0].params:
            return None
        if decls[2] is types.INT:
            return Function(2, lambda m, x, y: compare(m, x, y, type)), spelling.library("compare")
        if decls[2] is types.BOOL:
            return Function(2, lambda m, x, y: relate(m, "=", x, y, type)), "Stdlib.( = )"
        return None


def nesting(application: Application | None) -> list[Application]:
    """The applications that lead to this one, and itself."""
    return [*nesting(application.outer), application] if application else []


def _flattened(members: Members) -> Iterator[TypeDecl | External]:
    for _, member in members:
        yield from _flattened(member) if isinstance(member, tuple) else [member]
