"""The typed tree: what labels, modules, annotations and unsupported code turn into."""

from __future__ import annotations

import pytest
from test_ml_invariants import infer, types_of

from liquid.base.source import Source
from liquid.ml.program import Project
from liquid.syntax.parser import parse_interface, parse_program
from liquid.typed import tree as typed
from liquid.typed.printing import TypePrinter
from liquid.typed.scope import Neighbours
from liquid.typed.types import INT, PREDEFINED_EXCEPTIONS, Con, representation
from liquid.typed.walk import nodes


def sketch(node: object) -> str:
    match node:
        case typed.Variable(target) | typed.PBind(target):
            return target.name or "tmp"
        case typed.Constant(value):
            return str(value)
        case typed.Apply(function, args):
            return f"({' '.join(map(sketch, (function, *args)))})"
        case typed.Construct(constructor, args):
            return " ".join([constructor.name, *map(sketch, args)])
        case typed.Fun(params, body):
            return f"fun {' '.join(sketch(param.pattern) for param in params)} -> {sketch(body)}"
        case typed.Block(items, result):
            return " in ".join(map(sketch, (*items, result)))
        case typed.Let(recursive, bindings):
            parts = [f"{sketch(b.pattern)} = {sketch(b.value)}" for b in bindings]
            return f"let {'rec ' * recursive}{' and '.join(parts)}"
        case typed.Unchecked(uses):
            return f"?({' '.join(sorted(map(sketch, uses)))})"
        case typed.SpecPlain(type):
            return TypePrinter().show(type)
        case typed.SpecArrow(label, param, result):
            return f"({label}{label and ' '}{sketch(param)} -> {sketch(result)})"
        case typed.SpecNamed(name, spec):
            return f"{name}:{sketch(spec)}"
        case typed.SpecRefined(name, base, predicate):
            return f"{{{name}:{sketch(base)} | {predicate.span.text}}}"
        case typed.SpecCon(decl, args):
            return f"{decl.name}[{', '.join(map(sketch, args))}]"
        case typed.SpecTuple(items):
            return f"({' * '.join(map(sketch, items))})"
    return "_"


def sketches(text: str) -> list[str]:
    return [sketch(item) for item in infer(text).items]


def declared(program: typed.Program) -> list[typed.Declared | None]:
    return [n.binder.declared for n in nodes(program.items) if isinstance(n, typed.PBind)]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("f ~b:2 ~a:1 ()", "(f 1 None 2 ())"),
        ("f ~a:1 ~o:3", "(f 1 Some 3)"),
        ("g 1 2", "(g 1 2)"),
        ("g ~b:(succ 1)", "let tmp = (succ 1) in fun tmp -> (g tmp tmp)"),
        ("f ~a:1 ~b:2", "let tmp = (f 1) in fun tmp -> (tmp tmp 2)"),
        ("List.map h", "(List.map fun tmp -> (h None tmp))"),
        ("1 |> max 2 |> succ", "(succ (max 2 1))"),
        ("succ @@ 1", "(succ 1)"),
        ("let ( |> ) = max in 1 |> 2", "let |> = max in (|> 1 2)"),
        ("let rec k y = c and c = 0 in k", "let c = 0 in let rec k = fun y -> c in k"),
    ],
)
def test_desugaring(call: str, result: str) -> None:
    functions = "let f ~a ?o ~b () = a + b let g ~a ~b = a + b let h ?o x = x"
    assert sketches(f"{functions} let x = {call}")[-1] == f"let x = {result}"


def test_long_code_does_not_recurse() -> None:
    lets = "".join(f"let x{n + 1} = x{n} + 1 in ignore x{n}; " for n in range(1500))
    assert types_of(infer(f"let f x0 = {lets} [{'x0; ' * 3000}]")) == {"f": "int -> int list"}


# Modules


def test_exports_leave_out_what_is_shadowed_or_hidden() -> None:
    text = (
        "let a = 1 let b = 2 let a = 3 module M : sig val c : int end = struct let c, d = 1, 2 end"
    )
    assert list(infer(text).exported) == ["b", "a", "M.c"]


def test_an_interface_seals_the_file() -> None:
    text = "type t = int let id x = x let secret = 1"
    program = infer(text, interface="type t val id : t -> t")
    assert types_of(program) == {"id": "t -> t"}
    assert len(program.exported["id"].quantified) == 1


def test_a_sealed_type_has_its_representation() -> None:
    program = infer("module M : sig type t val x : t end = struct type t = int let x = 1 end")
    seen = representation(program.exported_types["M.x"])
    assert isinstance(seen, Con) and seen.decl is INT


def test_a_functor_is_inferred_at_each_application() -> None:
    functor = "module F (X : sig val n : int end) = struct let m = X.n end"
    uses = "module P = struct let n = 1 end module A = F (P) module B = F (struct let n = 2 end)"
    expected = ["let P.n = 1", "let A.m = P.n", "let B.X.n = 2", "let B.m = B.X.n"]
    assert sketches(f"{functor} {uses}") == expected
    program = infer(functor)
    unknown = program.items[0].bindings[0].value
    assert list(program.exported) == ["F.m"]
    assert isinstance(unknown, typed.Variable) and isinstance(unknown.target, typed.External)
    assert unknown.target.declared is None


def test_a_library_functor_lets_its_argument_escape() -> None:
    text = "module K = struct type t = int let compare a b = 0 let other = 1 end"
    assert sketches(f"{text} module M = Map.Make (K) let f = M.add")[2:] == [
        "let _ = ?(K.compare)",
        "let f = Map.Make.add",
    ]


def test_exceptions_are_shared_only_when_rebound() -> None:
    program = infer(
        "module F () = struct exception E end module A = F () module B = F ()"
        " exception C = A.E exception D = Not_found let l = [A.E; B.E; C; D]"
    )
    a, b, c, d = (n.constructor for n in nodes(program.items) if isinstance(n, typed.Construct))
    assert a is c and a is not b and d is PREDEFINED_EXCEPTIONS["Not_found"]


@pytest.mark.parametrize(
    ("declaration", "name"),
    [
        ('int array -> int -> int = "%array_unsafe_get"', "Array.unsafe_get"),
        ("""'a array -> int -> int -> 'a array = "caml_array_sub\"""", "Array.unsafe_sub"),
        ('floatarray -> int = "%floatarray_length"', "Array.Floatarray.length"),
        ('int -> int -> int = "%addint"', "+"),
        ('char -> int = "%identity"', "Char.code"),
        ('bool -> int = "%identity"', "Bool.to_int"),
        ('int -> bool = "%identity"', "mine"),
        ('_ -> int = "%identity"', "mine"),
        ('string -> at:int -> int = "%caml_string_get16u"', "String.unsafe_get_uint16_ne"),
        ('bytes -> int -> int = "%caml_string_get16"', "Bytes.get_uint16_ne"),
        ('float -> float = "caml_sqrt_float" "sqrt" [@@unboxed] [@@noalloc]', "sqrt"),
        ('int array -> int -> int = "caml_array_get" "caml_array_unsafe_get"', "mine"),
        ('int -> int = "my_stub"', "mine"),
    ],
)
def test_externals(declaration: str, name: str) -> None:
    use = infer(f"external mine : {declaration} let f = mine").items[0].bindings[0].value
    assert isinstance(use, typed.Variable) and use.target.name == name
    assert (use.target.declared is None) == (name == "mine")


def test_files_find_each_other_and_share_binders() -> None:
    project = Project()
    items = parse_interface(Source("", b"val get : unit -> int"))
    modules = {"Lib": project.add_interface("Lib", items, Neighbours(), lazily=False)}
    neighbours = Neighbours(lambda name, _: modules.get(name, "try another"))

    def add(name: str, text: str) -> typed.Program:
        file = parse_program(Source("", text.encode()))
        modules[name], program = project.add_file(file, neighbours=neighbours)
        return program

    first, main = add("A", "let one = Lib.get ()"), add("Main", "let x = A.one")
    (use,) = (node for node in nodes(main.items) if isinstance(node, typed.Variable))
    assert use.target is first.exported["one"]
    (unknown,) = add("C", "let x = B.x").unsupported
    assert unknown.message == "the module `B` is not known: try another"


# Annotations


@pytest.mark.parametrize(
    ("val", "definition", "spec"),
    [
        (
            "a:'a array -> {i:nat | i < len a} -> 'a",
            "Array.get",
            "(a:'a array -> (i:{i:{v:int | 0 <= v} | i < len a} -> 'a))",
        ),
        ("~x:int -> ?y:nat -> unit", "fun ~x ?y -> ()", "(~x x:int -> (?y y:option[NAT] -> unit))"),
        ("(n:int * {m:int | n < m})", "(1, 2)", "(n:int * m:{m:int | n < m})"),
        ("nat some", "[1]", "{v:list[NAT] | 0 < len v}"),
        ("nat grid", "[||]", "array[array[NAT]]"),
        ("int grid * int", "([||], 1)", "int grid * int"),
        ("(int -> int) list", "[]", "list[(int -> int)]"),
    ],
)
def test_specs(val: str, definition: str, spec: str) -> None:
    side = "type nat = {v:int | 0 <= v} type 'a some = {v:'a list | 0 < len v}"
    program = infer(f"type 'a grid = 'a array array let f = {definition}", f"{side} val f : {val}")
    found = program.exported["f"].declared
    assert found and sketch(found.spec) == spec.replace("NAT", "{v:int | 0 <= v}")


def test_a_val_may_be_an_instance() -> None:
    assert types_of(infer("(*@ val f : int -> int *) let f x = x")) == {"f": "int -> int"}


def test_a_local_val_may_mention_an_outer_type_variable() -> None:
    assert types_of(infer("let f x = (*@ val y : 'a *) let y = x in y")) == {"f": "'a -> 'a"}


@pytest.mark.parametrize(
    ("text", "side", "described"),
    [
        ("let x = 1 (*@ val x : int *) let y = let x = 2 in x let x = 3", "", 2),
        ("let x = 1 let x = 2 (*@ val x : int *)", "", 1),
        ("let x = 1 let x = 2 let y = let x = 3 in x", "val x : int", 1),
        ("module M = struct type t = int let x = 1 end let x = 2", "val M.x : M.t", 0),
        ("module F () = struct let x = 1 end module A = F () module B = F ()", "val B.x : int", 1),
    ],
)
def test_which_definition_a_val_describes(text: str, side: str, described: int) -> None:
    assert [index for index, d in enumerate(declared(infer(text, side))) if d] == [described]


def test_free_names_are_those_in_scope_at_the_definition() -> None:
    text = "let n = 1 module M = struct let k = 2 end let f x = x let n = 3"
    program = infer(text, "type small = {v:int | v < n} val f : x:small -> {v:int | x + M.k < v}")
    found = program.exported["f"].declared
    assert found and {name: b.span.start for name, b in found.free.items()} == {"n": 4, "M.k": 32}


# Unsupported code


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("let bad = object method m = a end", "objects"),
        ("let bad = function (module M : Set.OrderedType) -> a", "first-class modules"),
    ],
)
def test_one_definition_is_lost(code: str, message: str) -> None:
    program = infer(f"let a = 1 let b = 2 {code} let c = bad + b")
    assert message in program.unsupported[0].message
    assert sketch(program.items[-2]) == "let bad = ?(a)"
    assert types_of(program) == {"a": "int", "b": "int", "bad": "'a", "c": "int"}


@pytest.mark.parametrize(
    ("code", "message", "left"),
    [
        ("let rec f x = f (`B x) + a", "recursive polymorphic", "(+ (f _) a)"),
        ("type _ t = A : int t let f (type b) (A : b t) (x : b) = a + x", "GADT", "(+ a ?(x))"),
        ("module M = (val assert false) let f = M.x + a", "first-class modules", "(+ ?() a)"),
        ("let f = succ (Other.a a)", "the module `Other` is not known", "(succ (?() a))"),
        ("let f = Other.( && ) true (a > 0)", "the module `Other` is not known", "let f = ?(a)"),
    ],
)
def test_one_expression_is_lost(code: str, message: str, left: str) -> None:
    program = infer(f"let a = 1 {code}")
    assert message in program.unsupported[0].message
    assert left in sketch(program.items[-1])


def test_an_existential_type_ties_the_variables_of_its_pattern() -> None:
    text = """type 'a t = T : ('a -> 'b) * ('b -> 'a) -> 'a t let t = T ((fun x -> x), fun x -> x)
        let m = match t with T (g, h) -> h (g 1) let n = let (T (g, h)) = t in h (g 1)"""
    assert types_of(infer(text)) == {"t": "'a t", "m": "int", "n": "int"}


def test_uses_include_modules_operators_and_functor_bodies() -> None:
    text = """
        let ( +! ) = max let ( let* ) = max let unused = 0 let inner = 0
        module M = struct let x = 1 let y = 2 end
        module N = struct let z = 3 end
        module F () = struct let w = inner end
        let bad = object method m = let module G = F () in let* q = M.x +! N.(z) in q end
    """
    assert "let bad = ?(+! M.x N.z inner let*)" in sketches(text)
