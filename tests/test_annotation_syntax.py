"""Annotations, library signatures and qualifier files."""

from __future__ import annotations

import random
from typing import Any

import pytest

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.syntax import formulas as f
from liquid.syntax import tree as t
from liquid.syntax.annotations import parse_annotations, parse_qualifiers
from liquid.syntax.parser import parse_program


def annotations(text: str) -> tuple[Any, ...]:
    source = Source("test.mlq", text.encode())
    return parse_annotations(Span(source, 0, len(source.text)))


def qualifiers(text: str) -> tuple[f.QualifierDecl, ...]:
    return parse_qualifiers(Source("test.quals", text.encode()))


def show(node: Any) -> str:
    match node:
        case f.Literal(value):
            return str(value)
        case f.Name(name):
            return name
        case f.Placeholder(name):
            return f"~{name}" if name else "_"
        case f.AnyConstant():
            return "^"
        case f.Choice(items):
            return f"[{' '.join(map(show, items))}]"
        case f.Unary(operator, operand):
            return f"({operator} {show(operand)})"
        case f.Binary(operators, left, right):
            return f"({show(left)} {','.join(operators)} {show(right)})"
        case f.Conditional(condition, then, otherwise):
            return f"({show(condition)} ? {show(then)} : {show(otherwise)})"
        case f.Call(function, args):
            return f"{function}({', '.join(map(show, args))})"
        case f.Projection(record, field):
            return f"{show(record)}#{field}"
        case t.TypeVariable(name):
            return f"'{name}"
        case t.TypeName(path, args):
            return " ".join([*map(show, args), ".".join(path)])
        case t.TypeArrow(label, param, result):
            return f"({label}{show(param)} -> {show(result)})"
        case t.TypeTuple(items):
            return f"({' * '.join(map(show, items))})"
        case t.TypeNamed(name, type_):
            return f"<{name}:{show(type_)}>"
        case t.TypeRefined(name, base, predicate):
            return f"{{{name}:{show(base)} | {show(predicate)}}}"
        case t.TypeRow(tags):
            return f"[{' '.join(tag for tag, _ in tags)}]"
    raise AssertionError(node)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("x:int -> y:int -> int", "(<x:int> -> (<y:int> -> int))"),
        ("~x:int -> ?y:'a -> int", "(~x<x:int> -> (?y<y:'a> -> int))"),
        ("f:(x:int -> 'a) -> 'a", "(<f:(<x:int> -> 'a)> -> 'a)"),
        ("p:int * bool -> int", "(<p:(int * bool)> -> int)"),
        ("(x:int * y:int) -> int", "((<x:int> * <y:int>) -> int)"),
        ("(x:int * bool) -> int", "((<x:int> * bool) -> int)"),
        ("(x:int) * {v:int | x < v}", "(<x:int> * {v:int | (x < v)})"),
        ("{v:int|v>=-1} array", "{v:int | (v >= -1)} array"),
        ("{n:M.t}", "{n:M.t | True}"),
        ("{ν:'a list | len ν ≠ 0}", "{v:'a list | (len(v) <> 0)}"),
        ("{v:[ `A | `B of int ] | true}", "{v:[A B] | True}"),
        ("measure:int -> not:int -> int", "(<measure:int> -> (<not:int> -> int))"),
    ],
)
def test_types(text: str, shown: str) -> None:
    (val,) = annotations(f"val x : {text}")
    assert show(val.type) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a - b - 2 * c mod d = -v", "(((a - b) - ((2 * c) mod d)) = (- v))"),
        ("0 <= v < n <= 9", "(((0 <= v) && (v < n)) && (n <= 9))"),
        ("v = (a < b)", "(v = (a < b))"),
        ("a || b && not c == d", "(a || (b && (not (c = d))))"),
        ("a => b ==> c iff d", "((a => (b => c)) <=> d)"),
        ("¬ a ∧ 0 ≤ ν ∨ ⋆ ≥ ★ ⇒ b", "((((not a) && (0 <= v)) || (_ >= _)) => b)"),
        ("v != if a then 1 else b + 1", "(v <> (a ? 1 : (b + 1)))"),
        ("v = (x > y ? x : y)", "(v = ((x > y) ? x : y))"),
        ("len a -1 < min x r.size", "((len(a) - 1) < min(x, r#size))"),
        ("Bigarray.Array2.dim1 v = M.n", "(Bigarray.Array2.dim1(v) = M.n)"),
        ("'a' <= v && v < 0x4000000000000000", "((97 <= v) && (v < 4611686018427387904))"),
        ("v { <, <= } ~A + ^", "(v <,<= (~A + ^))"),
        ("v { * *} [0, -1]", "(v <,<=,>,>=,=,<> [0 -1])"),
        ("v {<>} len [a, b] {< +, - >} 1", "(v <> (len([a b]) +,- 1))"),
        ("v {< * * >} _ {!=,=} 0", "((v +,-,*,/ _) <>,= 0)"),
        ("(?v) iff not (? ok _V)", "((? v) <=> (not (? ok(_V))))"),
    ],
)
def test_formulas(text: str, shown: str) -> None:
    (qualifier,) = qualifiers(text)
    assert show(qualifier.body) == shown


def test_values() -> None:
    values = annotations(
        """val M.N.f : int [@@raises [Not_found]] [@@ pure ]
        val ( * ) : int  val (mod) : int  val not : int  val M.( .%()<- ) : int  val ( let* ) : int
        external get : int = "%get" """
    )
    assert [v.name for v in values] == ["M.N.f", "*", "mod", "not", "M..%()<-", "let*", "get"]
    assert values[0].attributes == ("raises [Not_found]", "pure")
    assert [v.primitive for v in values[-2:]] == [None, "%get"]


def test_braces_are_a_record_unless_they_hold_a_predicate() -> None:
    (group,) = annotations(
        """type r = {v:int} and n = private {v:int | 0 <= v}
        and (+'a, !-'b) s = {size : int; mutable at : {v:int | v < size}}
        and 'a o = 'a option = None | Some of {v:'a | true} * int"""
    )
    record, refined, nested, variant = group.decls
    assert (record.manifest, record.fields[0].name) == (None, "v")
    assert (refined.private, show(refined.manifest)) == (True, "{v:int | (0 <= v)}")
    assert nested.params == (("+", "a"), ("-", "b"))
    assert (nested.fields[1].mutable, show(nested.fields[1].type)) == (True, "{v:int | (v < size)}")
    assert list(map(show, variant.constructors[1].args)) == ["{v:'a | True}", "int"]


def test_modules() -> None:
    items = annotations(
        """open M  exception Empty  module L = List
        module type S = sig type key include T val size : {v:int | 0 <= v} end
        module Make (Ord : O) : S with type key = Ord.t"""
    )
    kinds = [t.Open, t.ExceptionDecl, t.Module, t.ModuleTypeDecl, t.ModuleDecl]
    assert list(map(type, items)) == kinds
    assert (items[-1].type.name, items[-1].type.result.path) == ("Ord", ("key",))


def test_a_slice_stops_at_its_end() -> None:
    source = Source("list.mlq", b"val a : int\nval b : bool list\nval c : unit")
    (val,) = parse_annotations(Span(source, 12, 24))
    assert val.span.text == "val b : bool"


def test_comments() -> None:
    text = b"""(*@@@@*) (*@author me *) (*@ see below *) (*@*) (*@vals*) (* (*@ val no : int *) *)
        (*@ type nat = {v:int | 0 <= v} (* why *) val f : nat *) let f = "(*@ val no : int *)"
        (*@qualif Half(v) : 2 * v <= _*)"""
    found = parse_program(Source("test.ml", text)).annotations
    assert [annotation.span.text[:8] for annotation in found] == [
        "type nat",
        "val f : ",
        "qualif H",
    ]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("vla", "val"),
        ("Val", "val"),
        ("typ", "type"),
        ("moduls", "module"),
        ("qualifier", "qualif"),
    ],
)
def test_misspelt_keyword(word: str, meant: str) -> None:
    with pytest.raises(InputError, match=f"did you mean `{meant}`") as caught:
        parse_program(Source("test.ml", f"(*@ {word} x : int *)".encode()))
    assert caught.value.diagnostic.span.text == word


def test_qualifier_file() -> None:
    found = qualifiers(
        "(* the paper's *)\r\n0 ≤ ν\r\nν < len ⋆\n\n"
        "qualif Long(_V)(A: int^, B: 'a array, C: 'a):\n~A <= _V &&\n_V < len\n  ~B\n- 1\n"
        "-1 <= v\n"
        "qualif One(x): x = a qualif Two(v): ? v\n"
        "not v"
    )
    assert [(q.name, q.value, q.sorts, show(q.body)) for q in found] == [
        (None, "v", (), "(0 <= v)"),
        (None, "v", (), "(v < len(_))"),
        ("Long", "_V", (("A", "int"), ("B", "array")), "((~A <= _V) && (_V < (len(~B) - 1)))"),
        (None, "v", (), "(-1 <= v)"),
        ("One", "x", (), "(x = a)"),
        ("Two", "v", (), "(? v)"),
        (None, "v", (), "(not v)"),
    ]
    assert qualifiers("(* nothing *)\n") == ()


def test_a_bare_predicate_ends_with_its_line() -> None:
    with pytest.raises(InputError, match="expected a formula, found the end of the line"):
        qualifiers("v <\n0")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("val x int", "int", "expected `:`, found `int`"),
        ("val x : -> int", "->", "expected a type"),
        ("val x : {v:int | v < }", "}", "expected a formula"),
        ("val x : {v:int | v < 1 val y : int", "val", "expected `}` to close the `{` on line 1"),
        ("val x : {v:int | v < 1.5}", "1.5", "expected a formula"),
        ("val x : {v:int | measure v < }", "}", "expected a formula"),
        ("let x = 1", "let", "expected a declaration"),
        ("val x : int [@@a", "[@", "this attribute is never closed"),
        ("qualif A(v) : v { <, + } 0", "{ <, + }", "expected a set of operators"),
        ("measure size : t -> int", ":", "expected `=`"),
        ("type t = int measure size = | -> 0", "->", "expected a pattern"),
        ("val x : [t: list . || e0: int", "", "expected `]` to close the `[` on line 1"),
    ],
)
def test_errors(text: str, place: str, message: str) -> None:
    with pytest.raises(InputError) as caught:
        annotations(text)
    assert message in caught.value.diagnostic.message
    assert caught.value.diagnostic.span.text == place


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (annotations, "type +'a t = A of {x:'a} val ( + ) : ~x:[< `A] -> {ν:t | r.f ≤ 'a'} [@@a]"),
        (qualifiers, "qualif A(v)(B: 'a t): v { <, = } (~B > ^ ? [0, a] {< + >} 1 : _)\n0 ≤ ν"),
    ],
)
def test_damaged_text_fails_cleanly(parse: Any, text: str) -> None:
    rng = random.Random(0)
    rejected = 0
    for _ in range(1500):
        cut = rng.randrange(len(text))
        patch = "".join(rng.choices(text + '"\\\0é', k=rng.randrange(3)))
        try:
            parse(text[:cut] + patch + rng.choice(["", text[cut + rng.randrange(3) :]]))
        except InputError as error:
            rejected += 1
            assert "expected ," not in str(error)
    assert rejected > 750
