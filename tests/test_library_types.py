"""The library's files are well formed, and their ML types are exactly OCaml's."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest
from library_ocaml import is_ocaml_5, needs_ocaml, ocaml_version, run_on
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

from liquid.specs.attributes import Attribute
from liquid.syntax import tree

PRESENCE = {"hidden", "removed"}
ATTRIBUTES = re.compile("|".join([*KINDS, *Attribute, *PRESENCE, r"raises \w+", r'primitive ".+"']))

# The compiler knows these types; stdlib.mlq declares them only because the checker does not.
PREDEFINED = {"floatarray", "extension_constructor"}

# In these modules, only values that have no sound signature may be missing.
PARTIAL = {"Arg", "Bigarray", "Format", "Gc", "Lexing", "Obj", "Printexc", "Scanf", "Stream"}
LEFT_OUT = {
    "Bool": {"&&", "||"},  # an ordinary function would evaluate both operands
    "Int32": {"format"},
    "Int64": {"format"},
    "Nativeint": {"format"},
    "Sys": {"signal", "set_signal", "catch_break"},
}


def type_definition(decl: tree.TypeDecl) -> str:
    is_abstract = not (decl.manifest or decl.constructors or decl.fields)
    params = [f"{variance}{'!' * is_abstract}'{name}" for variance, name in decl.params]
    parts = [applied(params, decl.name)]
    if decl.manifest:
        parts.append(erase(decl.manifest))
    if decl.constructors:
        parts.append(" | ".join(map(constructor, decl.constructors)))
    if decl.fields:
        fields = (f"{'mutable ' * f.mutable}{f.name} : {erase(f.type)}" for f in decl.fields)
        parts.append("{ " + "; ".join(fields) + " }")
    return " = ".join(parts)


def constructor(decl: tree.ConstructorDecl) -> str:
    args = " * ".join(erase(arg, False) for arg in decl.args)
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
            frozen = module == "Gc" and is_ocaml_5()  # we allow the writes that OCaml 4 does
            return text.replace("mutable ", "") if frozen else text
        case tree.ExceptionDecl():
            return f"exception {constructor(decl.constructor)}"
        case tree.Module(name, tree.ModulePath(path)):
            return f"module {name} = {'.'.join(path)}"
        case tree.ModuleDecl(name, type_):
            return f"module {name} : {module_type(type_, module)}"
        case tree.ModuleTypeDecl(name):
            return f"module type {name} = {module}.{name}"
        case tree.IncludeSignature(type_):
            return f"include {module_type(type_, module)}"
    raise NotImplementedError(decl)


def comparisons(modules: Mapping[str, Items]) -> Iterator[str]:
    """Modules that OCaml accepts only if our types are neither more nor less general than its."""
    for module, items in modules.items():
        ours = "\n".join(item(each, module) for each in items)
        yield f"module _ : sig\n{ours}\nend = {module}"
        for each in items:
            if isinstance(each, tree.ModuleTypeDecl) and each.type:
                pair = module_type(each.type, module), each.name
                has_grown = module in ("Map", "Set") and each.name == "S" and is_ocaml_5()
                for given, wanted in [pair[::-1]] if has_grown else [pair, pair[::-1]]:
                    yield f"open {module} module _ (X : {given}) : {wanted} = X"
    for value in values(modules):
        if can_be_named(value.decl):
            opens = "".join(f"open {part} " for part in value.module.split("."))
            given = f"sig val x : {erase(value.decl.type)} end"
            wanted = f"module type of struct let x = Real.{value.path} end"
            yield f"{opens} module _ (X : {given}) : {wanted} = X"


def ocamlc_errors(modules: Mapping[str, Items], folder: Path) -> str:
    text = "module Real = struct include Stdlib module Stdlib = Stdlib end\n"
    text += "".join(f"module _ = struct {each} end\n" for each in comparisons(modules))
    return run_on(folder / "types.ml", text, "ocamlc", "-c", "-stop-after", "typing").stderr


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


@needs_ocaml
def test_no_value_is_missing_by_accident(tmp_path: Path) -> None:
    if ocaml_version() != (4, 13):
        pytest.skip("most of what came after OCaml 4.13 has no signature")
    modules = sorted(FILES.keys() - PARTIAL)
    text = "".join(f"module {m}_ = struct include {m} end\n" for m in modules)
    printed = run_on(tmp_path / "names.ml", text, "ocamlc", "-i").stdout
    missing = {}
    for module, signature in zip(modules, re.split("(?m)^module ", printed)[1:], strict=True):
        real = set(re.findall(r"(?m)^    (?:val|external)\s+(?:\( )?(\S+)", signature))
        ours = {each.name for each in library()[module] if isinstance(each, tree.Val)}
        if real - ours:
            missing[module] = real - ours
    assert missing == LEFT_OUT


def test_attributes_fit_their_values() -> None:
    for value in values(library()):
        attributes = value.decl.attributes
        assert all(map(ATTRIBUTES.fullmatch, attributes)), value.name
        assert len(KINDS.intersection(attributes)) == value.has_precondition, value.name
        assert value.primitives or not value.has("hidden"), value.name
        if not value.has_precondition:
            assert not {"sufficient", "unchecked", "bounded"} & set(attributes), value.name
        elif value.decl.name.startswith("unsafe_"):
            assert value.has("unchecked"), value.name


def test_whatever_takes_a_format_or_a_bigarray_forges() -> None:
    for value in values(library()):
        type_ = erase(value.decl.type)
        is_format = re.search(r"\b(format[46]?|scanner)\b", type_)
        if is_format or (value.module.startswith("Bigarray") and "'a" in type_):
            assert value.has("forges"), value.name


@pytest.mark.parametrize("module", FILES)
def test_declarations_start_at_column_zero(module: str) -> None:
    """A file is indexed by its unindented lines, so that only the values in use are parsed."""
    text = FILES[module].read_text()
    unindented = re.finditer(r"(?m)^(?!end\b|and\b|\(\*)\S", text)
    assert [line.start() for line in unindented] == [each.span.start for each in library()[module]]
