"""The library's files are well formed, and their ML types are exactly OCaml's."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest
from library_names import listed
from library_ocaml import INCLUDES, is_ocaml_5, needs_ocaml, run_on
from library_signatures import (
    FILES,
    KINDS,
    Items,
    applied,
    can_be_named,
    erase,
    identifier,
    installed,
    library,
    parse,
    values,
)
from test_interpreter import compiled

from liquid.base.record import replaced
from liquid.core.tree import Unchecked
from liquid.core.walk import everything
from liquid.refine.analyses import Analyses
from liquid.refine.encoding import Encoding
from liquid.refine.generate import File, generate
from liquid.specs.attributes import Attribute
from liquid.syntax import tree

ATTRIBUTES = re.compile(
    "|".join([*KINDS, *Attribute, "hidden", "inherited", r"raises \w+", r'primitive ".+"'])
)

# The compiler knows these types; stdlib.mlq declares them only because the checker does not.
PREDEFINED = {"floatarray", "extension_constructor"}
NOT_INJECTIVE = ("Domain.DLS", "Ephemeron.K", "Effect.")


def type_definition(decl: tree.TypeDecl) -> str:
    is_abstract = not (decl.manifest or decl.constructors or decl.fields)
    params = [f"{variance}{'!' * is_abstract}'{name}" for variance, name in decl.params]
    parts = [applied(params, decl.name)]
    if decl.manifest and not decl.private:
        parts.append(erase(decl.manifest))
    if decl.constructors:
        parts.append(" | ".join(map(constructor, decl.constructors)))
    if decl.fields:
        fields = (f"{'mutable ' * f.mutable}{f.name} : {erase(f.type)}" for f in decl.fields)
        parts.append("private " * decl.private + "{ " + "; ".join(fields) + " }")
    return " = ".join(parts)


def constructor(decl: tree.ConstructorDecl) -> str:
    args = " * ".join(erase(arg, False) for arg in decl.args)
    if decl.result:
        return f"{decl.name} : {args and args + ' -> '}{erase(decl.result)}"
    return f"{decl.name} of {args}" if args else decl.name


def module_type(type_: tree.ModuleType, module: str) -> str:
    match type_:
        case tree.SignaturePath(path):
            return ".".join(path)
        case tree.Signature(items):
            return "sig\n" + "".join(f"{item(each, module)}\n" for each in items) + "end"
        case tree.WithType(base, _, decl):
            return f"{module_type(base, module)} with type {type_definition(decl)}"
        case tree.FunctorType(name, param, result) if param:
            return (
                f"functor ({name} : {module_type(param, module)}) -> {module_type(result, module)}"
            )
    raise NotImplementedError(type_)


def item(decl: tree.Annotation, module: str) -> str:
    """A signature item of `module`, erased. Module types are compared apart, in any order."""
    match decl:
        case tree.Val(name, type_):
            return f"val {identifier(name)} : {erase(type_)}" if can_be_named(decl) else ""
        case tree.Types(_, decls):
            if decls[0].name in PREDEFINED:
                return ""
            text = "type " + " and ".join(map(type_definition, decls))
            text = text.replace("!", "") if module.startswith(NOT_INJECTIVE) else text
            text += " = .." * ("[@@extensible]" in decl.span.text)
            text += " [@@immediate]" * ("[@@immediate]" in decl.span.text)
            frozen = module == "Gc" and is_ocaml_5()  # we allow the writes that OCaml 4 does
            return text.replace("mutable ", "") if frozen else text
        case tree.ExceptionDecl(case) if case.result and erase(case.result) != "exn":
            return f"type {erase(case.result)} += {constructor(replaced(case, result=None))}"
        case tree.ExceptionDecl():
            return f"exception {constructor(decl.constructor)}"
        case tree.Module(name, tree.ModulePath(path)):
            return f"module {name} = {'.'.join(path)}"
        case tree.ModuleDecl(name, type_):
            return f"module {name} : {module_type(type_, f'{module}.{name}')}"
        case tree.ModuleTypeDecl(name):
            return f"module type {name} = {module}.{name}"
        case tree.IncludeSignature(type_):
            return f"include {module_type(type_, module)}"
    raise NotImplementedError(decl)


def module_type_comparisons(module: str, items: Items) -> Iterator[str]:
    for each in items:
        if isinstance(each, tree.ModuleTypeDecl) and each.type:
            pair = module_type(each.type, module), each.name
            for given, wanted in pair, pair[::-1]:
                yield f"open {module} module _ (X : {given}) : {wanted} = X"
        elif isinstance(each, tree.ModuleDecl) and isinstance(each.type, tree.Signature):
            yield from module_type_comparisons(f"{module}.{each.name}", each.type.items)


def comparisons(modules: Mapping[str, Items]) -> Iterator[str]:
    """Modules that OCaml accepts only if our types are neither more nor less general than its."""
    for module, items in modules.items():
        ours = "\n".join(item(each, module) for each in items)
        yield f"module _ : sig\n{ours}\nend = {module}"
        yield from module_type_comparisons(module, items)
    for value in values(modules):
        if can_be_named(value.decl):
            opens = "".join(f"open {part} " for part in value.module.split("."))
            given = f"sig val x : {erase(value.decl.type)} end"
            wanted = f"module type of struct let x = Real.{value.path} end"
            yield f"{opens} module _ (X : {given}) : {wanted} = X"


def ocamlc_errors(modules: Mapping[str, Items], folder: Path) -> str:
    text = f"module Real = struct {' '.join(f'module {m} = {m}' for m in modules)} end\n"
    text += "".join(f"module _ = struct {each} end\n" for each in comparisons(modules))
    return run_on(
        folder / "types.ml", text, "ocamlc", *INCLUDES, "-c", "-stop-after", "typing"
    ).stderr


@needs_ocaml
def test_ml_types_are_ocamls(tmp_path: Path) -> None:
    errors = ocamlc_errors(installed(), tmp_path)
    assert not errors, errors[:300] + "\n...\n" + errors[-1500:]


@needs_ocaml
@pytest.mark.parametrize(
    ("module", "planted"),
    [
        ("List", "val rev : l:'a list -> {v:'b list | len v = len l}"),
        ("List", "val rev : int list -> int list"),
        ("Option", "val value : 'a option -> default:'a -> 'a"),
        ("Queue", "type +'a t"),
        ("Set", "module type OrderedType = sig type t end"),
    ],
    ids=["too general", "too special", "a name for a label", "variance", "module type"],
)
def test_a_wrong_ml_type_is_caught(module: str, planted: str, tmp_path: Path) -> None:
    assert "Signature mismatch" in ocamlc_errors({module: parse(planted)}, tmp_path)


def test_every_value_has_a_signature() -> None:
    """A functor's result and a module's other name have the values of what they stand for."""
    described = {value.name.removeprefix("Stdlib.") for value in values(library())}
    for module, items in library().items():
        described.update(signature_values(module, items))
    derived = re.compile(r"StdLabels\..*|MoreLabels\..*Type|.*\.Make(Seeded)?")
    names = [
        f"{p}.{name}" for p, kind, name in listed() if kind == "val" and not derived.fullmatch(p)
    ]
    assert [name for name in names if name.removeprefix("Stdlib.") not in described] == []


def signature_values(path: str, items: Items) -> Iterator[str]:
    for each in items:
        if isinstance(each, tree.Val):
            yield f"{path}.{each.name}"
        elif isinstance(getattr(each, "type", None), tree.Signature):
            yield from signature_values(f"{path}.{each.name}", each.type.items)


def test_attributes_fit_their_values() -> None:
    for value in values(library()):
        attributes = value.decl.attributes
        assert all(map(ATTRIBUTES.fullmatch, attributes)), value.name
        checks = len(KINDS.intersection(attributes))
        assert checks == (value.has_precondition if value.arrows else value.has("sufficient")), (
            value.name
        )
        assert value.primitives or not value.has("hidden"), value.name
        if not checks:
            assert not {"sufficient", "bounded"} & set(attributes), value.name
            assert value.has("traverses") or not value.has("unchecked"), value.name
        elif value.decl.name.startswith("unsafe_"):
            assert value.has("unchecked"), value.name


def test_whatever_takes_a_format_or_a_bigarray_forges() -> None:
    for value in values(library()):
        type_ = erase(value.decl.type)
        is_format = re.search(r"\b(format[46]?|scanner(_opt)?)\b", type_)
        if is_format or (value.module.startswith("Bigarray") and "'a" in type_):
            assert value.has("forges"), value.name


@pytest.mark.parametrize("module", FILES)
def test_declarations_start_at_column_zero(module: str) -> None:
    """A file is indexed by its unindented lines, so that only the values in use are parsed."""
    text = FILES[module].read_text()
    unindented = re.finditer(r"(?m)^(?!end\b|and\b|\(\*)\S", text)
    assert [line.start() for line in unindented] == [each.span.start for each in library()[module]]


def test_every_value_can_be_used() -> None:
    """Each signature gets through the whole checker, as far as its constraints."""
    named = [value for value in values(library()) if can_be_named(value.decl)]
    text = "".join(f"let () = ignore {value.path}\n" for value in named)
    program = compiled(text)
    assert not any(isinstance(node, Unchecked) for node in everything(program))
    files = [File(program.definitions, (), (), (), ())]
    analyses = Analyses(program, (), [program.definitions])
    assert generate(program, files, analyses, {}, Encoding(False), {}).checks
