"""What a caller can get at through the values that it has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.typed import types
from liquid.typed.types import Arrow, Con, Product, Row, Type, TypeDecl, TypeVar, expand
from liquid.witness.notation import atom, constructed
from liquid.witness.script import Handle, Spelling
from liquid.witness.values import UNSPECIFIED, elements

MAX_REACHED = 40
_MAX_ELEMENTS = 3  # of one array or list


def same_type(left: Type, right: Type, generic: Type) -> bool:
    """Within one run, every type variable stands for `generic`."""
    left, right = [generic if isinstance(t, TypeVar) else t for t in (expand(left), expand(right))]
    match left, right:
        case Con(decl), Con(other) if decl is not other or decl.conflated:
            return False
        case Arrow(label), Arrow(other_label) if label != other_label:
            return False
        case Row(), _:
            return left is right
    inside, others = types.parts(left), types.parts(right)
    return (
        type(left) is type(right)
        and len(inside) == len(others)
        and all(same_type(x, y, generic) for x, y in zip(inside, others, strict=True))
    )


def yields(type: Type, decl: TypeDecl, depth: int = 4) -> bool:
    """Whether calls and projections may lead from a value of the type to one of `decl`."""
    head = expand(type)
    if isinstance(head, Arrow):
        return yields(head.result, decl, depth)
    inside = list(types.parts(head))
    if isinstance(head, Con):
        if head.decl is decl:
            return True
        inside += types.definition(head.decl)
    return depth > 0 and any(yields(each, decl, depth - 1) for each in inside)


def is_plain_data(type: Type, mutable: bool, seen: frozenset[TypeDecl] = frozenset()) -> bool:
    """Whether it holds no function, nothing abstract, and unless `mutable` nothing mutable."""
    if isinstance(named := types.resolve(type), Con) and named.decl.manifest:  # which may recur
        if named.decl in seen:
            return all(is_plain_data(each, mutable, seen) for each in named.args)
        seen |= {named.decl}
    head = expand(type)
    inside = list(types.parts(head))
    if isinstance(head, Con) and head.decl not in seen:
        decl, seen = head.decl, seen | {head.decl}
        if decl in (types.ARRAY, types.BYTES) or any(field.mutable for field in decl.fields or ()):
            if not mutable:
                return False
        elif not (decl.fields or decl.constructors or decl.name in types.PREDEFINED_TYPES):
            return False
        if decl.private or decl is types.LAZY:
            return False
        inside += types.definition(decl)
    return not isinstance(head, Arrow) and all(is_plain_data(t, mutable, seen) for t in inside)


def reachable(roots: Sequence[Handle], spelling: Spelling) -> list[Handle]:
    """The values and their parts as they are now, the newest and outermost first."""
    found = list(reversed(roots))[:MAX_REACHED]
    for handle in found:
        if len(found) >= MAX_REACHED:
            break
        found += [part for part in _parts(handle, spelling) if part.value is not UNSPECIFIED]
    return found


def is_in_doubt(type: Type) -> bool:
    """Whether unsupported code may give it a narrower type, which a witness would not fit."""
    return any(each.doubt and each.doubt.hides for each in types.free_variables(type))


def takes_known_types(type: Type) -> bool:
    head = expand(type)
    if not isinstance(head, Arrow):
        return not is_in_doubt(head)
    result = expand(head.result)
    return not is_in_doubt(head.param) and (
        not isinstance(result, Arrow) or takes_known_types(result)
    )


def field_text(record: str, owner: TypeDecl, name: str, spelling: Spelling) -> str:
    field = spelling.library(name) if owner is types.REF else spelling.member(owner, name)
    return f"{atom(record)}.{field}"


def _parts(handle: Handle, spelling: Spelling) -> Iterator[Handle]:
    head, whole, value = expand(handle.type), atom(handle.text), handle.value
    if value is UNSPECIFIED:
        return
    if isinstance(head, Product):
        for index, type in enumerate(head.items):
            pattern = ", ".join(_only(index, len(head.items)))
            yield Handle(f"(match {whole} with {pattern} -> x)", value[index], type)
    elif not isinstance(head, Con):
        return
    elif head.decl in (types.ARRAY, types.LIST):
        items = value if head.decl is types.ARRAY else elements(value)
        getter = spelling.library("Array.get" if head.decl is types.ARRAY else "List.nth")
        for index, item in zip(range(_MAX_ELEMENTS), items, strict=False):
            yield Handle(f"{getter} {whole} {index}", item, head.args[0])
    elif head.decl.fields:
        for field in head.decl.fields:
            text = field_text(whole, head.decl, field.name, spelling)
            yield Handle(text, value[field.index], types.at_instance(field.type, head))
    elif head.decl.constructors and getattr(value, "args", ()):
        constructor = head.decl.constructors[value.shape.tag]
        name, otherwise = spelling.member(head.decl, constructor.name), leaving(spelling)
        for index, declared in enumerate(constructor.args):
            type = expand(types.at_instance(declared, head))
            if not (isinstance(type, Con) and type.decl.inline):
                pattern = constructed(name, _only(index, len(constructor.args)))
                text = f"(match {whole} with {pattern} -> x | _ -> {otherwise})"
                yield Handle(text, value.args[index], type)


def leaving(spelling: Spelling, exception: str = "Exit") -> str:
    return f"{spelling.library('raise')} {spelling.library(exception)}"


def _only(index: int, count: int) -> list[str]:
    return ["x" if each == index else "_" for each in range(count)]
