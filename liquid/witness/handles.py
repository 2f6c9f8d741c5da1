"""What a caller can get at through the values that it has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from liquid.typed import types
from liquid.typed.types import Arrow, Con, Constructor, Product, Type, TypeDecl, TypeVar, expand
from liquid.witness.notation import atom, constructed
from liquid.witness.script import Handle, Script, Spelling
from liquid.witness.values import UNSPECIFIED, Members, elements

MAX_REACHED = 40
_MAX_ELEMENTS = 3  # of one array or list


def same_type(left: Type, right: Type, generic: Type) -> bool:
    """Within one run, every type variable stands for `generic`."""
    left, right = head_of(left), head_of(right)
    left = generic if isinstance(left, TypeVar) else left
    right = generic if isinstance(right, TypeVar) else right
    return _same_head(left, right) and all(
        same_type(x, y, generic) for x, y in zip(types.parts(left), types.parts(right), strict=True)
    )


def _same_head(left: Type, right: Type) -> bool:
    match left, right:
        case Con(decl), Con(other):
            return decl is other and not (decl.conflated or decl.opaque)
        case Arrow(label), Arrow(other_label):
            return label == other_label
        case Product(items), Product(others):
            return len(items) == len(others)
    return left is right


def head_of(type: Type) -> Type:
    """Expands it, but keeps the last name of an opaque type, since only that tells which it is."""
    head = types.resolve(type)
    while isinstance(head, Con) and head.decl.manifest:
        if types.is_opaque(body := types.resolve(types.at_instance(head.decl.manifest, head))):
            break
        head = body
    return head


def arguments_of(case: Constructor, type: Con, generic: Type) -> list[Type] | None:
    """Their types in a value of that type, or None if a GADT's constructor makes no such value.
    An existential type is left a variable."""
    if case.scheme is None:
        return [types.at_instance(arg, type) for arg in case.args]
    found: dict[TypeVar, Type] = {}

    def matches(index: Type, wanted: Type) -> bool:
        index, wanted = head_of(index), head_of(wanted)
        wanted = generic if isinstance(wanted, TypeVar) else wanted
        if isinstance(index, TypeVar):
            return found.setdefault(index, wanted) is wanted or same_type(
                found[index], wanted, generic
            )
        inside, others = types.parts(index), types.parts(wanted)
        return _same_head(index, wanted) and all(map(matches, inside, others))

    if not all(map(matches, types.parts(types.resolve(case.scheme.result)), type.args)):
        return None
    return [types.substitute(arg, found) for arg in types.parts(case.scheme.param)]


def indices_in(wanted: Iterable[Type], generic: Type) -> list[Type]:
    """The indices that the constructors of the GADTs within the types have, each once."""
    decls = {t.decl: None for t in types.all_within(wanted, reveal=False) if isinstance(t, Con)}
    results = [case.scheme.result for d in decls for case in d.constructors or () if case.scheme]
    found = [generic]
    for index in [each for result in results for each in types.parts(types.resolve(result))]:
        ground = head_of(
            types.substitute(index, dict.fromkeys(types.free_variables(index), generic))
        )
        if same_type(ground, ground, generic) and not any(
            same_type(ground, t, generic) for t in found
        ):
            found.append(ground)
    return found[1:]


def methods_of(handle: Handle) -> list[tuple[str, Type]]:
    head = handle.head
    if not (type(handle.value) is Members and isinstance(head, Con) and head.decl.methods):
        return []
    return [*zip(head.decl.methods, types.parts(types.resolve(head.args[0])), strict=False)]


def arrows_of(type: Type) -> list[Arrow]:
    found = []
    while isinstance(type := expand(type), Arrow):
        found.append(type)
        type = type.result
    return found


def is_abstract(decl: TypeDecl) -> bool:
    return not (decl.fields or decl.constructors or decl.name in types.PREDEFINED_TYPES)


def yielded(roots: Iterable[Type]) -> dict[TypeDecl, None]:
    """The declared types to which calls and projections may lead from values of these types."""
    found: dict[TypeDecl, None] = {}
    pending, seen = list(roots), set[Type]()
    for type in pending:
        if type in seen:
            continue
        seen.add(type)
        head = types.resolve(type)
        pending += [head.result] if isinstance(head, Arrow) else types.parts(head)
        if isinstance(head, Con) and (decl := head.decl) not in found:
            if decl.manifest:
                pending.append(decl.manifest)
            elif decl is not types.PREDEFINED_TYPES.get(decl.name):
                found[decl] = None
                pending += types.definition(decl)
    return found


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


def reachable(script: Script, writes: int, spelling: Spelling) -> list[Handle]:
    """The script's values and their parts after so many writes, the newest and outermost first."""
    moment = len(script.handles), writes
    if script.reached[0] != moment:
        script.reached = moment, _with_parts(script.handles, spelling)
    return script.reached[1]


def _with_parts(roots: Sequence[Handle], spelling: Spelling) -> list[Handle]:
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


def is_instantiable(type: Type) -> bool:
    """Whether it is the type of a class that is not virtual."""
    while isinstance(type := expand(type), Arrow):
        type = type.result
    return isinstance(type, Con) and type.decl.methods is not None


def field_text(record: str, owner: TypeDecl, name: str, spelling: Spelling) -> str:
    field = spelling.library(name) if owner is types.REF else spelling.member(owner, name)
    return f"{atom(record)}.{field}"


def _parts(handle: Handle, spelling: Spelling) -> Iterator[Handle]:
    head, value = handle.head, handle.value
    if value is UNSPECIFIED or (isinstance(head, Con) and is_abstract(head.decl)):
        return
    whole = atom(handle.text)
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
            yield Handle(
                text, value[field.index], types.at_instance(field.scheme or field.type, head)
            )
    elif head.decl.constructors and getattr(value, "args", ()):
        constructor = head.decl.constructors[value.shape.tag]
        name, otherwise = spelling.member(head.decl, constructor.name), leaving(spelling)
        for index, declared in enumerate(constructor.args):
            type = head_of(types.at_instance(declared, head))
            hidden = constructor.scheme and types.is_opaque(type)  # it may be an existential
            if not (hidden or (isinstance(type, Con) and type.decl.inline)):
                pattern = constructed(name, _only(index, len(constructor.args)))
                text = f"(match {whole} with {pattern} -> x | _ -> {otherwise})"
                yield Handle(text, value.args[index], type)


def leaving(spelling: Spelling, exception: str = "Exit") -> str:
    return f"{spelling.library('raise')} {spelling.library(exception)}"


def _only(index: int, count: int) -> list[str]:
    return ["x" if each == index else "_" for each in range(count)]
