"""The library's signatures as the tests see them: parsed, listed, and erased to plain OCaml."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import library_names
from library_ocaml import is_ocaml_5

import liquid
from liquid.base.record import replaced
from liquid.base.source import Source, Span
from liquid.syntax import tree
from liquid.syntax.annotations import parse_annotations

Items = Sequence[tree.Annotation]

FILES = {
    path.stem[0].upper() + path.stem[1:]: path
    for path in sorted((Path(liquid.__file__).parent / "specs" / "library").glob("*.mlq"))
}
KINDS = {"index", "range", "size", "divisor", "argument"}
INFIX_KEYWORDS = {"or", "mod", "land", "lor", "lxor", "lsl", "lsr", "asr"}


def parse(text: str, path: str = "planted.mlq") -> Items:
    source = Source(path, text.encode())
    return parse_annotations(Span(source, 0, len(source.text)))


@cache
def library() -> dict[str, Items]:
    return {module: parse(path.read_text(), path.name) for module, path in FILES.items()}


def installed() -> dict[str, Items]:
    """The library, less what the OCaml on the path lacks."""
    paths = {path for path, _, _ in library_names.installed()}
    return {module: pruned(module, items) for module, items in library().items() if module in paths}


def pruned(path: str, items: Items) -> Items:
    """A value that this OCaml lacks is hidden, since it may still have the primitive."""

    def has(kinds: str, name: str) -> bool:
        return any((path, kind, name) in library_names.installed() for kind in kinds.split())

    def inside(name: str, type_: tree.ModuleType) -> tree.ModuleType:
        if isinstance(type_, tree.Signature):
            inner = name if path == "Stdlib" else f"{path}.{name}"
            return replaced(type_, items=pruned(inner, type_.items))
        return type_

    kept: list[tree.Annotation] = []
    for item in items:
        match item:
            case tree.Val(name) if not has("val", name):
                if any(each.startswith("primitive ") for each in item.attributes):
                    kept.append(replaced(item, attributes=(*item.attributes, "hidden")))
            case tree.Types(_, (decl,)):
                fields = decl.fields and [each for each in decl.fields if has("field", each.name)]
                cases = decl.constructors
                cases = cases and [each for each in cases if has("constructor", each.name)]
                if has("type", f"{decl.name}/{len(decl.params)}"):
                    decl = replaced(decl, fields=fields, constructors=cases)
                    kept.append(replaced(item, decls=(decl,)))
            case tree.ModuleDecl(name, type_) | tree.ModuleTypeDecl(name, type_):
                if has("module functor signature", name):
                    kept.append(replaced(item, type=inside(name, type_)))
            case tree.ExceptionDecl(constructor):
                kept += [item] * has("constructor", constructor.name)
            case _:
                kept.append(item)
    return kept


def can_be_named(decl: tree.Val) -> bool:
    return "hidden" not in decl.attributes


@dataclass(frozen=True)
class Value:
    module: str  # with the modules around it: "Bigarray.Array1"
    decl: tree.Val
    scope: Mapping[str, str]  # full names of the types and modules that its file declared before

    @property
    def name(self) -> str:
        return f"{self.module}.{self.decl.name}"

    @property
    def path(self) -> str:
        return f"{self.module}.{identifier(self.decl.name)}"

    @property
    def primitives(self) -> list[str]:
        return [a.split('"')[1] for a in self.decl.attributes if a.startswith("primitive ")]

    @property
    def arrows(self) -> list[tree.TypeArrow]:
        return split_arrows(self.decl.type)[0]

    @property
    def result(self) -> tree.TypeExpr:
        return split_arrows(self.decl.type)[1]

    @property
    def has_precondition(self) -> bool:
        """What a callback is given is promised, and what it returns is asked for."""
        return any(is_refined(split_arrows(a.param)[1]) for a in self.arrows)

    def has(self, attribute: str) -> bool:
        return attribute in self.decl.attributes


def values(modules: Mapping[str, Items]) -> list[Value]:
    """The values of these modules and of their submodules, but not of functors' results."""

    def walk(module: str, items: Items, scope: dict[str, str]) -> Iterator[Value]:
        for item in items:
            match item:
                case tree.Types():
                    scope = scope | {decl.name: f"{module}.{decl.name}" for decl in item.decls}
                case tree.Val():
                    yield Value(module, item, scope)
                case tree.ModuleDecl(name, tree.Signature(inner)) if name:
                    yield from walk(f"{module}.{name}", inner, scope)
                    scope = scope | {name: f"{module}.{name}"}

    return [value for module, items in modules.items() for value in walk(module, items, {})]


def split_arrows(type_: tree.TypeExpr) -> tuple[list[tree.TypeArrow], tree.TypeExpr]:
    arrows = []
    if isinstance(type_, tree.TypeNamed):
        type_ = type_.type
    while isinstance(type_, tree.TypeArrow):
        arrows.append(type_)
        type_ = type_.result
    return arrows, type_


def is_refined(type_: tree.TypeExpr) -> bool:
    match type_:
        case tree.TypeRefined():
            return True
        case tree.TypeNamed(_, inner):
            return is_refined(inner)
        case tree.TypeName(_, parts) | tree.TypeTuple(parts):
            return any(map(is_refined, parts))
        case tree.TypeArrow(_, param, result):
            return is_refined(param) or is_refined(result)
    return False


def identifier(name: str) -> str:
    is_word = name.isidentifier() and name not in INFIX_KEYWORDS
    return name if is_word else f"( {name} )"


def erase(type_: tree.TypeExpr, outermost: bool = True) -> str:
    """The ML type under a refinement type, as OCaml text."""
    match type_:
        case tree.TypeVariable("obj"):
            return "(< .. > as 'obj)"
        case tree.TypeVariable("label"):
            return "CamlinternalOO.tag"
        case tree.TypeVariable("by_version"):
            return "t" if is_ocaml_5() else "unit"
        case tree.TypeVariable(name):
            return f"'{name}"
        case tree.TypeForall(names, body):
            return " ".join(f"'{name}" for name in names) + f". {erase(body)}"
        case tree.TypeNamed(_, inner) | tree.TypeRefined(_, inner):
            return erase(inner, outermost)
        case tree.TypeName(path, args):
            return applied([erase(arg) for arg in args], ".".join(path))
        case tree.TypeTuple(items):
            return "(" + " * ".join(erase(item, False) for item in items) + ")"
        case tree.TypeArrow(label, param, result):
            prefix = label and label.removeprefix("~") + ":"
            arrow = f"{prefix}{erase(param, False)} -> {erase(result)}"
            return arrow if outermost else f"({arrow})"
    raise NotImplementedError(type_)


def applied(args: Sequence[str], name: str) -> str:
    return f"({', '.join(args)}) {name}" if args else name
